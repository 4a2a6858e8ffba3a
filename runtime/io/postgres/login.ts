/** Opens a connection with libpq's defaults and its meaning of `sslmode`, both of which differ from those of `pg`. */
import fs from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import pRetry from "p-retry";
import type { Client } from "pg";
import { RunError } from "../../errors.js";
import { attempt, errorCode, ifPossible } from "../local.js";
import type { Server } from "./address.js";

const SOCKET_FOLDERS = ["/var/run/postgresql", "/tmp"];
const CONNECT_SECONDS = 30;
const KEEP_ALIVE_MS = 60_000;
const TOO_MANY_CONNECTIONS = "53300";
/** The server's rules can admit a user only with TLS, or only without. */
const NOT_ADMITTED = "28000";
const NO_TLS = /does not support SSL/;

type Login = Server & Required<Pick<Server, "host" | "port" | "user" | "dbname">>;

function withDefaults(server: Server): Login {
  const { port = "5432", user = userInfo().username, dbname = user } = server;
  const hasSocket = (folder: string): boolean => fs.existsSync(join(folder, `.s.PGSQL.${port}`));
  return { ...server, host: server.host ?? SOCKET_FOLDERS.find(hasSocket) ?? "localhost", port, user, dbname };
}

/** The first line of the password file that matches. A file that others can read is ignored. */
function savedPassword({ host, port, dbname, user, passfile = join(homedir(), ".pgpass") }: Login): string | undefined {
  const isPrivate = (): boolean => process.platform === "win32" || (fs.statSync(passfile).mode & 0o77) === 0;
  const text = ifPossible(() => (isPrivate() ? fs.readFileSync(passfile, "utf8") : "")) ?? "";
  const wanted = [SOCKET_FOLDERS.includes(host) ? "localhost" : host, port, dbname, user];
  for (const line of text.split(/\r?\n/)) {
    const fields = [...line.matchAll(/((?:[^:\\]|\\.)*)(?::|$)/g)].map(([, field]) => field.replace(/\\(.)/g, "$1"));
    if (wanted.every((value, i) => fields[i] === "*" || fields[i] === value)) return fields[4];
  }
  return undefined;
}

function tlsOptions({ sslmode, sslrootcert, sslcert, sslkey }: Login): ConnectionOptions {
  const read = (named: string | undefined, usual: string): Buffer | undefined =>
    named === undefined
      ? ifPossible(() => fs.readFileSync(join(homedir(), ".postgresql", usual)))
      : attempt(`read ${named}`, () => fs.readFileSync(named));
  const trustsSystem = sslrootcert === "system";
  const ca = trustsSystem ? undefined : read(sslrootcert, "root.crt");
  // Anyone can get a certificate from a public authority, so there the name must be checked too.
  const checksName = sslmode === "verify-full" || trustsSystem || (sslmode === "verify-ca" && !ca);
  return {
    ca,
    cert: read(sslcert, "postgresql.crt"),
    key: read(sslkey, "postgresql.key"),
    rejectUnauthorized: checksName || ca !== undefined,
    ...(!checksName && { checkServerIdentity: () => undefined }),
  };
}

/** Whether to use TLS, for each try in turn. */
function triesOf({
  host,
  sslrootcert,
  sslmode = sslrootcert === "system" ? "verify-full" : "prefer",
}: Login): boolean[] {
  if (sslmode === "disable" || host.startsWith("/")) return [false];
  return { allow: [false, true], prefer: [true, false] }[sslmode] ?? [true];
}

async function connectOnce(driver: typeof Client, login: Login, usesTls: boolean): Promise<Client> {
  const mustBind = login.channel_binding === "require";
  const unbound = new Error("`channel_binding` is required, but the server offers none");
  let binds = false;
  const client = new driver({
    host: login.host,
    port: Number(login.port),
    user: login.user,
    database: login.dbname,
    options: login.options,
    application_name: login.application_name ?? "tdq",
    ssl: usesTls && tlsOptions(login),
    enableChannelBinding: login.channel_binding !== "disable",
    connectionTimeoutMillis: 1000 * Number(login.connect_timeout ?? CONNECT_SECONDS),
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    // The host program may have given `pg` parsers of its own.
    types: { getTypeParser: () => (text: unknown) => text },
    password() {
      if (mustBind && !binds) throw unbound;
      const password = login.password ?? savedPassword(login);
      if (password) return password;
      throw new Error("it wants a password, and none was given");
    },
  });
  client.connection.prependListener("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) => {
    binds = usesTls && mechanisms.includes("SCRAM-SHA-256-PLUS");
  });
  // The next statement reports a connection that was lost while idle.
  client.on("error", () => undefined);
  try {
    await client.connect();
    if (mustBind && !binds) throw unbound;
    return client;
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

async function negotiate(driver: typeof Client, login: Login): Promise<Client> {
  const [first, second] = triesOf(login);
  return connectOnce(driver, login, first).catch((error: Error) => {
    if (second === undefined || !(errorCode(error) === NOT_ADMITTED || NO_TLS.test(error.message))) throw error;
    return connectOnce(driver, login, second);
  });
}

function hintFor(error: Error): string {
  if (errorCode(error) === TOO_MANY_CONNECTIONS) return "lower `connections:`, or close other clients";
  if (/password/.test(error.message)) return "give the password in the address, in PGPASSWORD or in ~/.pgpass";
  if (/certificate|SSL/i.test(error.message))
    return "check `sslmode`, and that `sslrootcert` names the server's authority";
  return "check the address and the PG* variables, and that the server is running";
}

export async function connect(server: Server): Promise<Client> {
  const { default: pg } = await import("pg").catch((cause: unknown) => {
    throw new RunError("missing-package", "`postgres` needs the package pg", { hint: "run `npm install pg`", cause });
  });
  const login = withDefaults(server);
  // The server frees a connection's place a moment after it has closed.
  const shouldRetry = ({ error }: { error: Error }): boolean => errorCode(error) === TOO_MANY_CONNECTIONS;
  return pRetry(() => negotiate(pg.Client, login), { retries: 6, minTimeout: 50, shouldRetry }).catch(
    (error: Error) => {
      if (error instanceof RunError) throw error;
      const problem = error.message || errorCode(error);
      throw new RunError(
        "database-unreachable",
        `can't connect to PostgreSQL at ${login.host}:${login.port}: ${problem}`,
        {
          hint: hintFor(error),
        },
      );
    },
  );
}
