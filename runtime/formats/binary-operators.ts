import { appendConstants } from "./constants.js";

export const binaryFormatOperators = { appendConstants };
