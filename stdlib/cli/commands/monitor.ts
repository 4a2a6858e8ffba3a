import { closeSync, openSync, writeFileSync } from "node:fs";
import type { ProgramText } from "../../../compiler/explain/source-lines.js";
import { Client } from "../../client/client.js";
import { Dashboard, renderReport } from "../../monitor/dashboard.js";
import { RecordedBackend } from "../../monitor/recorded-backend.js";
import { Recording } from "../../monitor/recording.js";
import { renderTrace } from "../../monitor/trace.js";
import type { MonitorFlags } from "../flags.js";
import type { Terminal } from "../terminal.js";

/** Does some work on a client that records it, and serves or saves the record. A run that fails is saved too. */
export async function monitor(
  { client, programs }: { readonly client: Client; readonly programs: readonly ProgramText[] },
  { dashboard: wantsDashboard, dashboardPort, report, trace, quiet }: MonitorFlags & { readonly quiet?: boolean },
  { stderr, signal }: Terminal,
  work: (client: Client) => Promise<void>,
): Promise<void> {
  // A path that can't be written is better known before a long run.
  for (const path of [report, trace]) if (path !== undefined) closeSync(openSync(path, "a"));
  const recording = new Recording(trace === undefined ? "latest" : "reports");
  const serves = dashboardPort !== undefined || (wantsDashboard && client.dashboardLink === undefined);
  const dashboard = serves ? await Dashboard.start(recording, dashboardPort ?? 0, programs) : undefined;
  // A cluster's own address is printed on connecting, unless the run is quiet.
  if (dashboard || (wantsDashboard && quiet)) stderr.write(`Dashboard: ${dashboard?.link ?? client.dashboardLink}\n`);
  try {
    await work(Client.over(new RecordedBackend(client.backend, recording)));
  } catch (error) {
    if (!signal.aborted) recording.fail(error);
    throw error;
  } finally {
    await dashboard?.close();
    if (trace !== undefined) writeFileSync(trace, renderTrace(recording));
    if (report !== undefined) writeFileSync(report, await renderReport(recording, programs));
  }
}
