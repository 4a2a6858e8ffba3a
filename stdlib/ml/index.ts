export type { Estimator } from "./estimator.js";
export { KMeans, LinearRegression, LogisticRegression, OneHotEncoder, PCA, StandardScaler } from "./estimators.js";
export { type ImageOptions, readImages } from "./images.js";
export { fromJSON, loadModel } from "./load.js";
export {
  accuracyScore,
  classificationReport,
  confusionMatrix,
  logLoss,
  meanAbsoluteError,
  meanSquaredError,
  r2Score,
} from "./metrics.js";
export { type BatchModel, loadOnnx, loadTensorFlow, type ModelOptions, type PredictOptions } from "./models.js";
export { Pipeline } from "./pipeline.js";
export { gridSearch, type SearchOptions, type SearchResult, type SplitOptions, trainTestSplit } from "./selection.js";
export { type TrainingOptions, trainParallel } from "./training.js";
