import { framedWindow } from "./framed.js";
import { pruneGroups } from "./prune.js";
import { asofJoin } from "./asof.js";
import { leadingRows, trailingRows } from "./edges.js";
import { runningWindow } from "./running.js";
import { attachTotals } from "./totals.js";
import { lastGroupEnds, upsample } from "./upsample.js";

export const windowOperators = {
  runningWindow,
  framedWindow,
  attachTotals,
  pruneGroups,
  leadingRows,
  trailingRows,
  asofJoin,
  upsample,
  lastGroupEnds,
};
