import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import { RunError } from "../../errors.js";

/** Each is the path of a PEM file, or its text. */
export interface TlsOptions {
  /** The authority that signed the scheduler's certificate. */
  readonly ca?: string;
  readonly cert?: string;
  /** The default is a key in the certificate's file. */
  readonly key?: string;
  /** A name that the scheduler's certificate must have. Without it, as in Dask, any that the authority signed will do. */
  readonly serverName?: string;
}

export interface Endpoint {
  /** In full, for messages. */
  readonly address: string;
  readonly host: string;
  readonly port: number;
  readonly tls?: ConnectionOptions;
}

const DEFAULT_PORT = 8786;
const VARIABLES = {
  ca: "DASK_DISTRIBUTED__COMM__TLS__CA_FILE",
  cert: "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT",
  key: "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY",
} as const;

export function endpointOf(address: string, tls: TlsOptions | undefined): Endpoint {
  const match = /^(?:(tcp|tls):\/\/)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?$/i.exec(address);
  const port = Number(match?.[3] ?? DEFAULT_PORT);
  if (!match || port < 1 || port > 65_535) {
    throw new RunError("bad-option", `${JSON.stringify(address)} is not the address of a Dask scheduler`, {
      hint: "write it as tcp://host:8786 or tls://host:8786",
    });
  }
  const isRequired = /^true$/i.test(process.env.DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION ?? "");
  const wantsTls = tls !== undefined || isRequired;
  const scheme = match[1]?.toLowerCase() ?? (wantsTls ? "tls" : "tcp");
  if (scheme === "tcp" && wantsTls) {
    throw new RunError("bad-option", `TLS was asked for, but ${address} is not encrypted`, {
      hint: "use a tls:// address",
    });
  }
  const place = { address: `${scheme}://${match[2]}:${port}`, host: match[2].replace(/^\[|\]$/g, ""), port };
  return scheme === "tls" ? { ...place, tls: tlsSettings(tls ?? {}) } : place;
}

function tlsSettings(options: TlsOptions): ConnectionOptions {
  const read = (part: keyof typeof VARIABLES): string | undefined => {
    const source = options[part] ?? process.env[VARIABLES[part]];
    if (!source || source.includes("-----BEGIN")) return source || undefined;
    try {
      return readFileSync(source, "utf8");
    } catch (cause) {
      throw new RunError("tls-failed", `can't read the TLS ${part}: ${(cause as Error).message}`, { cause });
    }
  };
  const [ca, cert] = [read("ca"), read("cert")];
  if (ca === undefined) {
    throw new RunError("tls-failed", "a tls:// address needs the authority that signed the scheduler's certificate", {
      hint: `set ${VARIABLES.ca}, or the option \`tls.ca\``,
    });
  }
  const { serverName } = options;
  const identity = serverName === undefined ? { checkServerIdentity: () => undefined } : { servername: serverName };
  // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED can't turn it off.
  return { ca, cert, key: read("key") ?? cert, rejectUnauthorized: true, ...identity };
}

export const CLIENT_CERTIFICATE_HINT = `give a certificate that the cluster's authority signed: set ${VARIABLES.cert} and ${VARIABLES.key}, or the options \`tls.cert\` and \`tls.key\``;
