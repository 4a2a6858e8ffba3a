// The functions that tdq and Piscina both run.

export function increment(x) {
  return x + 1;
}

export function spin({ seed, steps }) {
  let state = seed;
  for (let step = 0; step < steps; step++) state = (Math.imul(state, 1103515245) + 12345) ^ (state >>> 16);
  return state;
}
