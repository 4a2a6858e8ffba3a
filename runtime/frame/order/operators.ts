export const orderOperators = {};
