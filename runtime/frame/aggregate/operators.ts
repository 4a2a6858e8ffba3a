export const aggregateOperators = {};
