import { badModel, type ModelSource, missingPackage, orInstalled, type Session, type Tensor } from "./model.js";

/** An open length without a name comes as -1, read as unsigned. */
const OPEN_LENGTH = 2 ** 32 - 1;

function whole(value: number | bigint): bigint {
  if (typeof value === "bigint" || Number.isInteger(value)) return BigInt(value);
  throw new Error(`it takes whole numbers, but got ${value}`);
}

/** Makes the elements of each type of input. */
const ELEMENTS = {
  float32: (data: Tensor["data"]) => (data instanceof Float32Array ? data : Float32Array.from(data, Number)),
  float64: (data: Tensor["data"]) => Float64Array.from(data, Number),
  int64: (data: Tensor["data"]) => BigInt64Array.from(data, whole),
  int32: (data: Tensor["data"]) => Int32Array.from(data, (value) => Number(whole(value))),
  uint8: (data: Tensor["data"]) => Uint8Array.from(data, (value) => Number(whole(value))),
};

export async function openOnnx({ name, bytes }: ModelSource): Promise<Session> {
  const ort = await orInstalled(import("onnxruntime-web"), "onnxruntime-web").catch((cause: unknown) => {
    throw missingPackage("an ONNX model", "onnxruntime-web", cause);
  });
  // The workers are the threads.
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 4 }).catch((error: unknown) => {
    throw badModel(name, error);
  });
  const [input, ...others] = session.inputMetadata;
  if (others.length > 0 || !input?.isTensor || !Object.hasOwn(ELEMENTS, input.type)) {
    await session.release();
    throw badModel(name, `it must have one input, a tensor of ${Object.keys(ELEMENTS).join(", ")}`);
  }
  const type = input.type as keyof typeof ELEMENTS;
  return {
    inputShape: input.shape.map((length) =>
      typeof length === "number" && length > 0 && length < OPEN_LENGTH ? length : null,
    ),
    outputs: session.outputMetadata.flatMap((output) =>
      output.isTensor && output.type !== "string" ? output.name : [],
    ),
    async run({ data, shape }, output) {
      const results = await session.run({ [input.name]: new ort.Tensor(type, ELEMENTS[type](data), shape) }, [output]);
      return { shape: results[output].dims, data: results[output].data as Tensor["data"] };
    },
    release: () => session.release(),
  };
}
