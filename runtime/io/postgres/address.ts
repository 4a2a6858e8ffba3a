/** Reads an address as libpq does: a URL or `name=value` pairs, with the `PG*` variables for what it leaves out. */
import { RunError } from "../../errors.js";

const VARIABLES = {
  host: "PGHOST",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  password: "PGPASSWORD",
  passfile: "PGPASSFILE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  channel_binding: "PGCHANNELBINDING",
} as const;

/** Ignoring these would lead to another server than the one that psql reaches. */
const UNSUPPORTED_VARIABLES = ["PGSERVICE", "PGHOSTADDR"];

type Setting = keyof typeof VARIABLES;

/** Where and how to connect, under libpq's names. It can hold a password, so it is never printed. */
export type Server = { readonly [Name in Setting]?: string };

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const BINDINGS = ["disable", "prefer", "require"];

const FORMS: { readonly [Name in Setting]?: readonly [form: RegExp, description: string] } = {
  host: [/^[^,]+$/, "one host, not a list"],
  port: [/^(?:\d{1,4}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])$/, "a number up to 65535"],
  connect_timeout: [/^\d{1,6}$/, "a whole number of seconds"],
  sslmode: [new RegExp(`^(?:${SSL_MODES.join("|")})$`), `one of ${SSL_MODES.join(", ")}`],
  channel_binding: [new RegExp(`^(?:${BINDINGS.join("|")})$`), `one of ${BINDINGS.join(", ")}`],
};

const URL_FORM =
  /^postgres(?:ql)?:\/\/(?:([^:/]*)(?::([^/]*))?@)?(?:\[([^\]]*)\]|([^:/?@]*))(?::([^/?@]*))?(?:\/([^?@]*))?(?:\?(.*))?$/s;
const PAIR = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)*))\s*/gsy;
const USAGE =
  "write postgres://user:password@host:5432/database, with any / or % in the password percent-encoded; " +
  "or `host=… dbname=…`";

/** No message quotes the address, since a slip in it can make any part a piece of the password. */
function badAddress(problem: string, hint = USAGE): RunError {
  return new RunError("bad-address", problem, { hint });
}

function settingsInUrl(address: string): [string, string][] {
  const [whole, user, password, bracketed, host, port, dbname, query] = URL_FORM.exec(address) ?? [];
  if (whole === undefined) throw badAddress("the address is no URL of PostgreSQL");
  const parameters = (query?.split("&") ?? []).filter(Boolean).map((pair) => pair.split(/=(.*)/s));
  const parts = Object.entries({ user, password, host: bracketed ?? host, port, dbname });
  try {
    return [...parts, ...parameters].map(([name = "", value = ""]) => [name, decodeURIComponent(value)]);
  } catch {
    throw badAddress("the address has a % that encodes nothing");
  }
}

function settingsInPairs(address: string): [string, string][] {
  const pairs = [...address.matchAll(PAIR)];
  if (pairs.map(([text]) => text).join("") !== address) throw badAddress("the address is no URL of PostgreSQL");
  return pairs.map(([, name, quoted, bare]) => [name, (quoted ?? bare).replace(/\\(.)/gs, "$1")]);
}

export function serverAt(address: string, env: Readonly<Record<string, string | undefined>> = process.env): Server {
  const text = address.trim();
  const written = /^[^\s=]*:\/\//.test(text) ? settingsInUrl(text) : settingsInPairs(text);
  const given = new Map(written.filter(([, value]) => value !== ""));
  for (const name of given.keys()) {
    if (Object.hasOwn(VARIABLES, name)) continue;
    const shown = /^[a-z_]+$/.test(name) && !/\?.*@/s.test(text) ? `, \`${name}\`,` : "";
    throw badAddress(`the address has a parameter${shown} that tdq lacks`, `use ${Object.keys(VARIABLES).join(", ")}`);
  }
  const unsupported = given.has("host") ? undefined : UNSUPPORTED_VARIABLES.find((variable) => env[variable]);
  if (unsupported) throw badAddress(`tdq doesn't follow ${unsupported}`, "name the host in the address");
  const server: { [Name in Setting]?: string } = {};
  for (const [name, variable] of Object.entries(VARIABLES) as [Setting, string][]) {
    const value = given.get(name) ?? env[variable];
    if (!value) continue;
    const [form, description] = FORMS[name] ?? [];
    if (form && !form.test(value))
      throw badAddress(`${given.has(name) ? `the address's \`${name}\`` : variable} must be ${description}`);
    server[name] = value;
  }
  return server;
}

/** Equal for two addresses that name one database in the same words, whoever logs in. */
export function databaseOf({ host = "", port = "5432", user = "", dbname = user }: Server): string {
  return JSON.stringify([host, port, dbname]);
}
