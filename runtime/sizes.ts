const UNITS: ReadonlyMap<string, number> = new Map([
  ["", 1],
  ["b", 1],
  ["kb", 1e3],
  ["mb", 1e6],
  ["gb", 1e9],
  ["tb", 1e12],
  ["kib", 2 ** 10],
  ["mib", 2 ** 20],
  ["gib", 2 ** 30],
  ["tib", 2 ** 40],
]);

/** The bytes in a size such as `32MB`, `1.5 GiB` or `4096`; undefined unless it is at least one byte. */
export function parseSize(text: string): number | undefined {
  const match = /^\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*$/i.exec(text);
  const unit = match && UNITS.get(match[2].toLowerCase());
  const bytes = match && unit ? Math.round(Number(match[1]) * unit) : 0;
  return bytes >= 1 && Number.isSafeInteger(bytes) ? bytes : undefined;
}

export function formatSize(bytes: number): string {
  const names = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(names.length - 1, Math.floor(Math.log10(Math.max(1, bytes * 1.0005)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${names[power]}`;
}
