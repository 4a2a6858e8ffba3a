import { asofJoin } from "./asof.js";
import { leadingRows, trailingRows } from "./edges.js";
import { runningWindow } from "./running.js";
import { attachTotals } from "./totals.js";
import { lastGroupEnds, upsample } from "./upsample.js";

export const windowOperators = {
  runningWindow,
  attachTotals,
  leadingRows,
  trailingRows,
  asofJoin,
  upsample,
  lastGroupEnds,
};
