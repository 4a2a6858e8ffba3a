/** Zarr arrays, through zarrita. A block is one of the store's chunks. */
import type * as Zarr from "zarrita";
import { RunError } from "../../errors.js";
import { findFile, folderStorageFor, readRange, writeFile } from "../../storage/index.js";
import { joinPath, parentOf } from "../../storage/paths.js";
import { type Block, blockOperator, extract, zeroBlock } from "../block.js";
import { DTYPES, type DType, type Elements } from "../dtype.js";
import { type Shape, sameShape, sizeOf, stridesOf } from "../shape.js";

export interface ZarrFolder {
  readonly path: string;
  /** As the user wrote it. */
  readonly name: string;
}

export interface ZarrLayout {
  readonly dtype: DType;
  readonly shape: Shape;
  readonly chunkShape: Shape;
}

type Store = Zarr.AsyncMutable;

function loadZarrita(): Promise<typeof Zarr> {
  return import("zarrita").catch((cause: unknown) => {
    throw new RunError("missing-package", "Zarr needs the package zarrita", {
      hint: "run `npm install zarrita`",
      cause,
    });
  });
}

function storeAt(folder: string): Store {
  const pathOf = (key: string): string => joinPath(folder, key.slice(1));
  async function read(key: string, range: Zarr.RangeQuery): Promise<Uint8Array | undefined> {
    const file = await findFile(pathOf(key));
    if (!file) return undefined;
    return "offset" in range
      ? readRange(file, range.offset, range.length)
      : readRange(file, Math.max(0, file.size - range.suffixLength), range.suffixLength);
  }
  return {
    get: (key) => read(key, { offset: 0, length: Number.POSITIVE_INFINITY }),
    getRange: read,
    async set(key, bytes) {
      await (await folderStorageFor(folder)).makeFolder(parentOf(pathOf(key)));
      await writeFile(pathOf(key), true, (sink) => sink.write(bytes));
    },
  };
}

/** Gives zarrita's errors the name of the array. */
function naming<Result>({ name }: ZarrFolder, work: Promise<Result>): Promise<Result> {
  return work.catch((cause: Error) => {
    if (cause instanceof RunError) throw cause;
    throw new RunError("bad-file", `${name} can't be read as a Zarr array: ${cause.message}`, {
      hint: "give the folder that holds the array's zarr.json or .zarray",
      cause,
    });
  });
}

async function open(folder: ZarrFolder): Promise<Zarr.Array<Zarr.DataType, Store>> {
  const zarr = await loadZarrita();
  return naming(folder, zarr.open(storeAt(folder.path), { kind: "array" }));
}

export async function inspectZarr(folder: ZarrFolder): Promise<ZarrLayout> {
  const { dtype: found, shape, chunks } = await open(folder);
  const dtype = DTYPES.find((type) => type === found);
  if (dtype) return { dtype, shape, chunkShape: chunks };
  throw new RunError("bad-file", `${folder.name} holds elements of type ${JSON.stringify(found)}`, {
    hint: `convert them to one of ${DTYPES.join(", ")}`,
  });
}

export async function createZarr(path: string, { dtype, shape, chunkShape }: ZarrLayout): Promise<void> {
  const zarr = await loadZarrita();
  await zarr.create(zarr.root(storeAt(path)), { dtype, shape: [...shape], chunkShape: [...chunkShape] });
}

export const readZarr = blockOperator(async (spec: ZarrFolder & ZarrLayout, _inputs, { start, shape }) => {
  const { dtype, chunkShape } = spec;
  if (shape.includes(0)) return zeroBlock(dtype, shape);
  const array = await open(spec);
  if (array.dtype !== dtype || !sameShape(array.shape, spec.shape) || !sameShape(array.chunks, chunkShape)) {
    throw new RunError("input-changed", `${spec.name} changed after it was opened`, { hint: "open it again" });
  }
  const chunk = await naming(spec, array.getChunk(start.map((at, axis) => at / chunkShape[axis])));
  const data = dtype === "bool" ? Uint8Array.from(chunk.data as Iterable<boolean>, Number) : (chunk.data as Elements);
  if (data.length !== sizeOf(chunkShape)) {
    throw new RunError("bad-file", `${spec.name} has a chunk of ${data.length} elements, not ${sizeOf(chunkShape)}`, {
      hint: "write it again",
    });
  }
  return extract({ dtype, shape: chunkShape, data }, { start: 0, strides: chunk.stride }, shape);
});

export const writeZarr = blockOperator(async (folder: ZarrFolder, [block], { start, shape }): Promise<Block> => {
  const zarr = await loadZarrita();
  const array = await open(folder);
  const data = block.dtype === "bool" ? new zarr.BoolArray(block.data.slice().buffer) : block.data;
  const region = start.map((at, axis) => zarr.slice(at, at + shape[axis]));
  const value = shape.length > 0 ? { data, shape: [...shape], stride: stridesOf(shape) } : block.data[0];
  if (block.data.length > 0) await zarr.set(array, region, value as Zarr.Chunk<Zarr.DataType>);
  return zeroBlock("bool", [0]);
});
