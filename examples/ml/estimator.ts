// Chooses a classifier for made-up loans by cross-validation, and tests it on rows that it hasn't seen.
//
//   npx tsx examples/ml/estimator.ts
import { fromRows } from "tdq";
import { gridSearch, LogisticRegression, OneHotEncoder, Pipeline, StandardScaler, trainTestSplit } from "tdq/ml";

const loans = fromRows(
  Array.from({ length: 5000 }, () => {
    const [income, debt, owns] = [80_000 * Math.random(), 30_000 * Math.random(), Math.random() < 0.4];
    const repaid = income - 2 * debt + (owns ? 15_000 : 0) > 30_000 * Math.random();
    return { income, debt, home: owns ? "owned" : "rented", repaid };
  }),
);
const { train, test } = trainTestSplit(loans);

const { best, bestParams } = await gridSearch(
  { C: [0.0001, 1] },
  ({ C }) =>
    new Pipeline([new OneHotEncoder({ columns: ["home"] }), new StandardScaler(), new LogisticRegression({ C })]),
  train,
  "repaid",
  { folds: 3 },
);
console.log(bestParams, "accuracy:", await best.score(test, "repaid"));
console.log((await best.predictProba(test).take(2).compute()).toRows());
