/** Turns a client's calls into tasks. Those made in one turn become one graph, and share their kernels. */
import { contentHash, freshId } from "../../compiler/content-hash.js";
import type { ShippedFunction, UserFunction } from "../../runtime/functions/shipped.js";
import type { Annotations, Task } from "../../runtime/graph/task.js";
import type { Kernel } from "../../runtime/kernel/kernel.js";
import { type Arguments, encodeArguments, type Filling } from "../../runtime/tasks/call.js";
import { findNested } from "../../runtime/tasks/nested.js";
import { pageOf } from "../../runtime/tasks/values.js";
import type { Client } from "../client/client.js";
import { ship, USER_CODE_BYTES } from "../functions/ship.js";
import { actorAddresses, annotationsOf, type CallOptions, checkFunction, stageName } from "./calls.js";
import { Future, isFuture } from "./future.js";
import { Promised } from "./promised.js";
import { VALUES, wrongClient } from "./recipe.js";

type CallOperator = "callFunction" | "startActor";

/** What all calls of one `map` have in common. */
interface Callee {
  readonly operator: CallOperator;
  readonly name: string;
  readonly pure: boolean;
  readonly annotations: Annotations | undefined;
  readonly fn: Shipment;
}

/** A template whose functions may not have been shipped yet. */
interface Draft {
  readonly bytes: Uint8Array;
  readonly holes: readonly (Filling | Shipment)[];
  readonly inputs: readonly Promised[];
}

interface Call {
  readonly callee: Callee;
  readonly partition: number;
  readonly args: Draft | readonly unknown[];
  readonly promised: Promised;
}

/** A function on its way to being shipped. */
class Shipment {
  readonly settled: Promise<unknown>;
  private shipped: ShippedFunction | undefined;
  private error: unknown;

  constructor(fn: UserFunction) {
    this.settled = ship(fn).then(
      (shipped) => (this.shipped = shipped),
      (error: unknown) => (this.error = error),
    );
  }

  get(): ShippedFunction {
    if (this.shipped) return this.shipped;
    throw this.error;
  }
}

function isHole(value: object): value is object {
  return isFuture(value) || typeof value === "function" || actorAddresses.has(value);
}

function isPrimitive(value: unknown): boolean {
  return value === null || (typeof value !== "object" && typeof value !== "function" && typeof value !== "symbol");
}

function finish(args: Call["args"]): Arguments {
  if (!("bytes" in args)) return args;
  return { bytes: args.bytes, fillings: args.holes.map((hole) => (hole instanceof Shipment ? hole.get() : hole)) };
}

export class Submitter {
  private calls: Call[] = [];
  private shipments: Shipment[] = [];
  private isFlushing = false;
  private readonly prefix = freshId().slice(0, 16);
  private keys = 0;

  constructor(private readonly client: Client) {}

  /** A call for each list of arguments. If one list is refused, no call is made. */
  submit<Result>(
    fn: UserFunction,
    argumentLists: readonly (readonly unknown[])[],
    options: CallOptions,
    operator: CallOperator = "callFunction",
  ): Future<Result>[] {
    checkFunction("fn", fn);
    const annotations = annotationsOf(options);
    const copies = argumentLists.map((args) => this.copy(args));
    const name = stageName(fn, options);
    const callee: Callee = { operator, name, pure: options.pure === true, annotations, fn: this.ship(fn) };
    const futures = copies.map((args, partition) => {
      const promised = new Promised(name, "bytes" in args ? args.inputs : undefined);
      this.calls.push({ callee, partition, args, promised });
      return new Future<Result>(promised, this.client);
    });
    if (!this.isFlushing) void this.flush();
    return futures;
  }

  scatter<Value>(value: Value): Future<Value> {
    const promised = new Promised("scatter");
    promised.begin(this.client.backend.scatter(this.freshKey("scatter"), [pageOf([value])]));
    return new Future(promised, this.client);
  }

  freshKey(name: string): string {
    return `${name}-${this.prefix}-${this.keys++}`;
  }

  private ship(fn: UserFunction): Shipment {
    const shipment = new Shipment(fn);
    this.shipments.push(shipment);
    return shipment;
  }

  private copy(args: readonly unknown[]): Call["args"] {
    if (args.every(isPrimitive)) return [...args];
    const holes = findNested(args, isHole);
    const futures = holes.filter(isFuture);
    if (futures.some((future) => future.client !== this.client)) throw wrongClient("a future");
    const bytes = encodeArguments(args, holes);
    return { bytes, holes: holes.map((hole) => this.fillingOf(hole)), inputs: futures.map(({ promised }) => promised) };
  }

  private fillingOf(hole: object): Filling | Shipment {
    return isFuture(hole) ? "input" : (actorAddresses.get(hole) ?? this.ship(hole as UserFunction));
  }

  private async flush(): Promise<void> {
    this.isFlushing = true;
    while (this.shipments.length > 0) {
      await this.shipments[0].settled;
      const { calls, shipments } = this;
      this.calls = [];
      this.shipments = [];
      for (const { settled } of shipments) await settled;
      this.send(calls);
    }
    this.isFlushing = false;
  }

  private send(calls: readonly Call[]): void {
    const kernels = new Map<string, Kernel>();
    const tasks = new Map<string, Task>();
    const keys = new Map<Promised, string>();
    for (const call of calls) {
      if (!call.promised.isWanted) continue;
      try {
        const task = this.taskOf(call, keys, kernels);
        if (!tasks.has(task.key)) tasks.set(task.key, task);
        keys.set(call.promised, task.key);
      } catch (error) {
        call.promised.fail(error);
      }
    }
    // A call that failed may have been the only reason for an earlier one.
    const wanted = [...keys].filter(([promised]) => promised.isWanted);
    const outputs = wanted.map(([, key]) => key);
    try {
      const graph = { tasks: [...tasks.values()], kernels: [...kernels.values()], outputs };
      const futures = this.client.backend.submit({ ...graph, estimatedBytes: USER_CODE_BYTES });
      for (const [i, [promised]] of wanted.entries()) promised.begin(futures[i]);
    } catch (error) {
      for (const [promised] of wanted) promised.fail(error);
    }
  }

  private taskOf(call: Call, keys: ReadonlyMap<Promised, string>, kernels: Map<string, Kernel>): Task {
    const { callee, args, partition, promised } = call;
    const { name, operator, annotations } = callee;
    const fn = callee.fn.get();
    const template = finish(args);
    const sources = promised.inputs.map((input) => input.task?.key ?? (keys.get(input) as string));
    const inputs = sources.length > 0 ? [{ tasks: sources }] : [];
    const kernel = `${operator}-${inputs.length}-${fn.id}`;
    if (!kernels.has(kernel)) {
      const root = { operator, spec: fn, argument: 0, inputs: inputs.map((_, slot) => ({ slot, codec: VALUES })) };
      kernels.set(kernel, { id: kernel, root, output: VALUES });
    }
    const key = callee.pure ? `${name}-${contentHash([kernel, template, sources, annotations])}` : this.freshKey(name);
    return { key, kind: "compute", stage: name, partition, kernel, args: [template], inputs, annotations };
  }
}
