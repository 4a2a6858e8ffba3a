import "./operators.js";
import "../../../runtime/local/worker.js";
