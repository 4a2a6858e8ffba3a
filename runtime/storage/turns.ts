/**
 * Runs that write one local target commit in turn. Each raises a flag in its own staging folder and then looks for
 * others' flags, so a run that is killed leaves no lock to break.
 */
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, unlessMissing } from "./local-errors.js";
import { baseName, joinPath, parentOf } from "./paths.js";
import { isAbandoned, isStagingName, stagingName } from "./staging.js";

const FLAG = "turn";
/** Whether a run on another machine is alive can't be told, so a flag lapses. */
const MAX_TURN_MS = 30_000;
const MAX_PAUSE_MS = 50;

/** A killed process may have had this one's id, as happens in containers. These are the flags that are really ours. */
const raised = new Set<string>();

/** Waits until no run that stages beside `staging` is committing to `target`. */
export async function takeTurn(staging: string, target: string): Promise<void> {
  while (!attempt(`write ${target}`, () => tryTurn(staging, baseName(target)))) {
    endTurn(staging);
    await sleep(Math.random() * MAX_PAUSE_MS);
  }
}

export function endTurn(staging: string): void {
  if (raised.delete(staging)) attempt(`write ${staging}`, () => fs.rmSync(joinPath(staging, FLAG), { force: true }));
}

function tryTurn(staging: string, name: string): boolean {
  raised.add(staging);
  fs.writeFileSync(joinPath(staging, FLAG), name);
  const home = parentOf(staging);
  const stagings = fs.readdirSync(home).flatMap((other) => (isStagingName(other) ? joinPath(home, other) : []));
  return !stagings.some((other) => other !== staging && isRunning(other) && hasFlag(other, name));
}

function isRunning(staging: string): boolean {
  const name = baseName(staging);
  return name.startsWith(stagingName("")) ? raised.has(staging) : !isAbandoned(name);
}

function hasFlag(staging: string, name: string): boolean {
  const flag = joinPath(staging, FLAG);
  const isFresh = (): boolean => Math.abs(Date.now() - fs.statSync(flag).mtimeMs) < MAX_TURN_MS;
  return unlessMissing(() => isFresh() && fs.readFileSync(flag, "utf8") === name) === true;
}
