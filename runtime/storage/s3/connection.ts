import type * as Sdk from "@aws-sdk/client-s3";
import { RunError } from "../../errors.js";

export interface Connection {
  readonly sdk: typeof Sdk;
  readonly client: Sdk.S3Client;
}

export interface ObjectName {
  readonly Bucket: string;
  readonly Key: string;
}

const ATTEMPTS = 5;
const IDLE_TIMEOUT_MS = 120_000;

/** A client with the SDK's usual credentials, region and endpoint. */
export async function connect(): Promise<Connection> {
  const sdk = await import("@aws-sdk/client-s3").catch((cause: unknown) => {
    throw new RunError("missing-package", "s3:// addresses need the AWS SDK", {
      hint: "run `npm install @aws-sdk/client-s3`",
      cause,
    });
  });
  const { env } = process;
  const hasOwnEndpoint = Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL);
  // Compatible servers seldom have a host name for each bucket, or know the newer checksums.
  const compatible: Sdk.S3ClientConfig = {
    forcePathStyle: true,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  };
  const client = new sdk.S3Client({
    region: env.AWS_REGION || env.AWS_DEFAULT_REGION || (hasOwnEndpoint ? "us-east-1" : undefined),
    followRegionRedirects: true,
    maxAttempts: env.AWS_MAX_ATTEMPTS ? undefined : ATTEMPTS,
    requestHandler: { socketTimeout: IDLE_TIMEOUT_MS },
    ...(hasOwnEndpoint ? compatible : {}),
  });
  return { sdk, client };
}

export function objectName(address: string): ObjectName {
  const [Bucket, ...parts] = address.slice("s3://".length).split("/");
  return { Bucket, Key: parts.join("/") };
}

export function statusOf(error: unknown): number | undefined {
  return (error as Partial<Sdk.S3ServiceException>).$metadata?.httpStatusCode;
}

/** Runs requests, and words their failure as "can't `action`: why". */
export async function request<Result>(action: string, send: () => Promise<Result>): Promise<Result> {
  try {
    return await send();
  } catch (cause) {
    if (cause instanceof RunError) throw cause;
    const { name, message } = cause as Error;
    const denied = statusOf(cause) === 403;
    const hint =
      denied || name === "CredentialsProviderError"
        ? "check the AWS credentials (AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE) and their permissions"
        : "check the bucket's name, AWS_REGION and AWS_ENDPOINT_URL";
    throw new RunError("io-error", `can't ${action}: ${denied ? "access denied" : message || name}`, { hint, cause });
  }
}
