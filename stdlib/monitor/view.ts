/** What a page shows: plain data that Node makes and the browser draws. All strings are text, but for `Picture.svg`. */

export interface View {
  readonly title: string;
  readonly summary: string;
  readonly pictures: readonly Picture[];
  /** The headings of each row's figures. */
  readonly figureNames: readonly string[];
  readonly stages: readonly StageRow[];
  readonly advice: readonly Note[];
  readonly errors: readonly Note[];
  readonly run?: RunView;
}

export interface Picture {
  readonly title: string;
  readonly svg: string;
  /** By the class of the boxes that each is about. */
  readonly details: Readonly<Record<string, Detail>>;
  /** Its boxes are those of the view's stages. */
  readonly showsStages: boolean;
}

export interface Detail {
  readonly title: string;
  readonly facts: readonly (readonly [name: string, value: string])[];
  readonly sources: readonly string[];
  readonly reasons: readonly string[];
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly code: readonly { readonly operator: string; readonly source: string }[];
}

export interface StageRow {
  readonly id: number;
  readonly title: string;
  /** Absent before a run. */
  readonly state?: string;
  /** From 0 to 1. */
  readonly progress: number;
  readonly figures: readonly string[];
  readonly columns: string;
}

export interface Note {
  readonly title: string;
  readonly text: string;
}

/** Times are milliseconds since the start. */
export interface RunView {
  readonly duration: number;
  readonly threads: readonly string[];
  readonly tasks: readonly TaskView[];
  /** Finished tasks that are too old to be shown. */
  readonly omittedTasks: number;
  readonly sampleTimes: readonly number[];
  readonly series: readonly { readonly name: string; readonly bytes: readonly number[] }[];
}

export type TaskView = readonly [
  stage: number,
  partition: number,
  thread: number,
  start: number,
  end: number,
  rows: number,
];
