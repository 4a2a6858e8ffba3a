// Written by `tdq types`. Run it again when the program changes.
import { type DateOnly, type Frame, load } from "tdq";

export interface Params {
  readonly since?: DateOnly;
}

export interface Row {
  id: number | null;
  country: string | null;
  risk: number | null;
}

export default function frame(params: Params = {}): Frame<Row> {
  return load<Row>(new URL("./orders.tdq", import.meta.url), { params: { ...params } });
}
