export const binaryFormatOperators = {};
