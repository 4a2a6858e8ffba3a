import { lazily } from "../kernel/operator.js";

export const arrayOperators = {
  arrayPass: lazily(async () => (await import("./pass.js")).arrayPass),
  combinePartials: lazily(async () => (await import("./pass.js")).combinePartials),
  cutBlock: lazily(async () => (await import("./regroup.js")).cutBlock),
  joinPieces: lazily(async () => (await import("./regroup.js")).joinPieces),
  reshapeBlock: lazily(async () => (await import("./regroup.js")).reshapeBlock),
  blockTotals: lazily(async () => (await import("./cumsum.js")).blockTotals),
  blockCumsum: lazily(async () => (await import("./cumsum.js")).blockCumsum),
  rowsToPieces: lazily(async () => (await import("./frames.js")).rowsToPieces),
  blockToRows: lazily(async () => (await import("./frames.js")).blockToRows),
  multiplyBlocks: lazily(async () => (await import("./matmul.js")).multiplyBlocks),
  assembleBlocks: lazily(async () => (await import("./assemble.js")).assembleBlocks),
};
