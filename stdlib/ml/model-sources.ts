/** Reads models into data that can be sent to workers. */
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { io } from "@tensorflow/tfjs";
import { contentHash } from "../../compiler/content-hash.js";
import { badModel, type Description, type ModelSource } from "../../runtime/ml/models/model.js";
import { badOption } from "../client/usage.js";

/** A TensorFlow.js `LayersModel` or `GraphModel`. It is described here so that tdq's types need no TensorFlow. */
export interface TensorFlowModel {
  save(handler: never, options?: never): Promise<unknown>;
}

function sourceOf(format: ModelSource["format"], name: string, bytes: Uint8Array, rest?: Description): ModelSource {
  const description = rest && JSON.stringify(rest);
  // A copy, as a Buffer can be a view of much else.
  const own = new Uint8Array(bytes);
  return { format, name, bytes: own, description, id: contentHash([own, description]) };
}

async function fromFile(file: string | URL, read: (path: string) => Promise<ModelSource>): Promise<ModelSource> {
  if (typeof file !== "string" && !(file instanceof URL)) throw badOption("model", "a path or a model", file);
  const path = file instanceof URL ? fileURLToPath(file) : file;
  return read(path).catch((error: unknown) => Promise.reject(badModel(path, error)));
}

export async function onnxSource(model: string | URL | Uint8Array): Promise<ModelSource> {
  if (model instanceof Uint8Array) return sourceOf("onnx", "in memory", model);
  return fromFile(model, async (path) => sourceOf("onnx", path, await readFile(path)));
}

export function tensorFlowFile(file: string | URL): Promise<ModelSource> {
  return fromFile(file, async (path) => {
    const { weightsManifest, ...rest } = JSON.parse(await readFile(path, "utf8")) as io.ModelJSON;
    if (!Array.isArray(weightsManifest) || !rest.modelTopology) throw new Error("it isn't a TensorFlow.js model.json");
    const shards = weightsManifest.flatMap((group) => group.paths).map((shard) => readFile(join(dirname(path), shard)));
    const weightSpecs = weightsManifest.flatMap((group) => group.weights);
    return sourceOf("tensorflow", path, Buffer.concat(await Promise.all(shards)), { ...rest, weightSpecs });
  });
}

/** The model as it is now. With `includeOptimizer`, its loss and optimizer come too. */
export async function tensorFlowSource(model: TensorFlowModel, includeOptimizer: boolean): Promise<ModelSource> {
  if (typeof model?.save !== "function") throw badOption("model", "a TensorFlow.js model", model);
  const handler = { save: async (artifacts: io.ModelArtifacts) => artifacts };
  const saving = model.save(handler as never, { includeOptimizer } as never);
  const { weightData = [], ...rest } = (await saving) as io.ModelArtifacts;
  const bytes = Buffer.concat([weightData].flat().map((buffer) => new Uint8Array(buffer)));
  return sourceOf("tensorflow", "in memory", bytes, rest);
}
