export const joinOperators = {};
