const WATCHED_COUNTRIES = new Set(["XA", "XB"]);

/** From 0 to 1. An order without a country is as suspect as one from a watched country. */
export function risk(total: number, country: string | null): number {
  const weight = country === null || WATCHED_COUNTRIES.has(country) ? 4 : 1;
  return Math.min(1, (weight * total) / 1000);
}
