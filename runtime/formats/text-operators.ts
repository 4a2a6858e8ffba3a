export const textFormatOperators = {};
