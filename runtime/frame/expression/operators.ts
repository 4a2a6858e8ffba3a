export const expressionOperators = {};
