import { setTimeout as sleep } from "node:timers/promises";
import { RunError } from "../errors.js";
import { publicName } from "./paths.js";
import { bufferedReader, fillFrom } from "./remote.js";
import { spool } from "./spool.js";
import { changedFile, type FileState, type Storage, type StoredFile } from "./storage.js";

const ATTEMPTS = 4;
const FIRST_DELAY_MS = 100;
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);

/** Runs a request, and runs it again after a broken connection or a busy server. Only a `RunError` is final. */
async function withRetries<Result>(url: string, run: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await run();
    } catch (error) {
      if (error instanceof RunError || signal?.aborted) throw error;
      if (attempt === ATTEMPTS) {
        const reason = ((error as Error).cause as Error | undefined)?.message || (error as Error).message;
        throw new RunError("io-error", `can't read ${publicName(url)}: ${reason}`, {
          hint: "check the address and the network",
        });
      }
      await sleep(FIRST_DELAY_MS * 3 ** (attempt - 1), undefined, { signal });
    }
  }
}

async function get(url: string, range: string | undefined, signal?: AbortSignal): Promise<Response> {
  if (!URL.canParse(url)) throw new RunError("unsupported-address", `${publicName(url)} isn't a valid address`);
  const address = new URL(url);
  // A range of compressed content would be a range of other bytes.
  const headers = new Headers({ "accept-encoding": "identity" });
  if (range) headers.set("range", `bytes=${range}`);
  if (address.username || address.password) {
    const login = decodeURIComponent(`${address.username}:${address.password}`);
    headers.set("authorization", `Basic ${Buffer.from(login).toString("base64")}`);
    address.username = address.password = "";
  }
  const response = await fetch(address, { headers, signal });
  if (!PASSING_STATUSES.has(response.status)) return response;
  await response.body?.cancel();
  throw new Error(answerOf(response));
}

function answerOf({ status, statusText }: Response): string {
  return `the server answered ${status} ${statusText}`.trim();
}

function refusal(url: string, response: Response): RunError {
  const code = response.status === 404 ? "file-not-found" : "io-error";
  return new RunError(code, `can't read ${publicName(url)}: ${answerOf(response)}`, {
    hint: "check the address, and that it needs no login",
  });
}

/** What a response to a range request says of the whole file; undefined if it isn't a usable range. */
function rangeState({ status, headers }: Response, start: number): FileState | undefined {
  const range = /^bytes (\d+)-\d+\/(\d+)$/.exec(headers.get("content-range") ?? "");
  const isPlain = (headers.get("content-encoding") ?? "identity") === "identity";
  if (status !== 206 || !range || Number(range[1]) !== start || !isPlain) return undefined;
  return { size: Number(range[2]), version: headers.get("etag") ?? headers.get("last-modified") ?? "" };
}

/** The file at an address. It is downloaded at once if the server gives no ranges, or no way to notice a change. */
export function locate(url: string, signal?: AbortSignal): Promise<StoredFile> {
  const name = publicName(url);
  const run = async (): Promise<StoredFile> => {
    let response = await get(url, "0-0", signal);
    if (response.status === 206 || response.status === 416) {
      await response.body?.cancel();
      const state = rangeState(response, 0);
      if (state?.version) return { path: url, name, ...state };
      response = await get(url, undefined, signal);
    }
    if (response.status === 200 && response.body) return spool(name, response.body);
    await response.body?.cancel();
    throw refusal(url, response);
  };
  return withRetries(url, run, signal);
}

async function fetchRange(file: StoredFile, target: Uint8Array, position: number): Promise<void> {
  const response = await get(file.path, `${position}-${position + target.length - 1}`);
  const state = rangeState(response, position);
  if (response.body && state?.size === file.size && state.version === file.version) {
    return fillFrom(response.body, target);
  }
  await response.body?.cancel();
  if (response.status === 404 || response.status === 410) throw changedFile(file, "vanished");
  throw response.ok || response.status === 416 ? changedFile(file, "changed") : refusal(file.path, response);
}

export const httpStorage: Storage = {
  stat: (url) => locate(url),
  open: async (file) =>
    bufferedReader(file, (target, position) => withRetries(file.path, () => fetchRange(file, target, position))),
};
