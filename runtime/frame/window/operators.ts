import { asofJoin } from "./asof.js";
import { leadingRows, trailingRows } from "./edges.js";
import { framedWindow } from "./framed.js";
import { pruneGroups } from "./prune.js";
import { runningWindow } from "./running.js";
import { lookUpTotals, mergeTotals } from "./totals.js";
import { lastGroupEnds, upsample } from "./upsample.js";

export const windowOperators = {
  runningWindow,
  framedWindow,
  lookUpTotals,
  mergeTotals,
  pruneGroups,
  leadingRows,
  trailingRows,
  asofJoin,
  upsample,
  lastGroupEnds,
};
