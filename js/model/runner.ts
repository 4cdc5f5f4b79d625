/** A model in an engine: its constants, its traces, and its runs from feeds to results. */
import type { Engine } from './engine.js';
import { checkFeeds } from './feeds.js';
import { Constants } from './graph/constants.js';
import type { Graph, Network } from './graph/graph.js';
import { interpretIn } from './graph/interpret.js';
import { Cutter } from './graph/parts.js';
import { dropUnused, mergeRepeats } from './graph/prune.js';
import { Slots } from './graph/slots.js';
import type { Lowering } from './lower/builder.js';
import { toHalves } from './lower/cast.js';
import { storedDType } from './lower/dtypes.js';
import { type Shape, sizeOf } from './lower/shapes.js';
import { Value } from './lower/value.js';
import { follow, Routine } from './trace/routine.js';
import { type Result, Run } from './trace/stage.js';
import type { Tracer } from './trace/tracer.js';
import { Traces } from './trace/traces.js';
import { fromHeap, fromHost, toHeap } from './transfer.js';
import type { Data, Feed, Port, StepTime, Tensor } from './types.js';

/** A model's one use of that entry point is for wide integers. */
const explained = (error: Error): Error =>
  error.message.includes('CheckRange: ')
    ? new Error(
        'An int64, uint64 or uint32 result does not fit 32 bits, in which such values are computed',
        { cause: error },
      )
    : error;

function asOutput(value: Value): Value {
  if (value.items) throw new Error('An output of the model is a sequence');
  return value.dtype === 'float16' ? toHalves(value) : value;
}

export class Runner {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  private readonly graph: Graph;
  private readonly constants: Constants;
  private readonly traces: Traces;
  private readonly cutter: Cutter;

  constructor(
    private readonly engine: Engine,
    network: Network,
  ) {
    ({ inputs: this.inputs, outputs: this.outputs, graph: this.graph } = network);
    this.constants = new Constants(engine, network.slotCount);
    this.traces = new Traces(engine.plans);
    this.cutter = new Cutter(this.constants.slots, (part) => this.asPart(part));
    mergeRepeats(network);
    dropUnused(this.graph);
    try {
      this.constants.fold(network);
    } catch (error) {
      this.constants.dispose();
      throw explained(error as Error);
    }
    dropUnused(this.graph);
  }

  /** Returns the outputs whose names are `wanted`, by default all. */
  run(feeds: Record<string, Feed>, wanted?: readonly string[]): Record<string, Tensor> {
    const given = checkFeeds(this.inputs, feeds);
    const shapes = given.map(({ shape }) => shape);
    const run = new Run(this.engine);
    try {
      run.registers.push(toHeap(this.engine.heap, 'int32', Int32Array.of(this.traces.runs)));
      given.forEach(({ data }, i) => run.registers.push(this.upload(this.inputs[i], data)));
      let slots: Slots | undefined;
      const lower = (tracer: Tracer) =>
        this.lower(tracer, shapes, (slots = new Slots(this.constants.slots)));
      const { stage } = follow(this.traces, run, shapes.join(';'), lower);
      if (slots && this.cutter.learn(this.graph, slots.seen)) this.traces.clear();
      return this.download(run, stage.results!, wanted);
    } catch (error) {
      throw explained(error as Error);
    } finally {
      run.dispose();
      this.traces.endRun();
    }
  }

  profile(feeds: Record<string, Feed>): StepTime[] {
    const times = (this.engine.times = []);
    try {
      this.run(feeds, []);
      return times;
    } finally {
      this.engine.times = undefined;
    }
  }

  dispose(): void {
    this.traces.clear();
    this.constants.dispose();
  }

  private upload({ name, dtype }: Port, data: Data): number {
    try {
      return toHeap(this.engine.heap, dtype, data);
    } catch (cause) {
      throw new Error(`Input "${name}": ${(cause as Error).message}`, { cause });
    }
  }

  private download(
    run: Run,
    results: Result[],
    wanted?: readonly string[],
  ): Record<string, Tensor> {
    const entries = results.flatMap(({ dtype, shape, source }, i) => {
      const { name } = this.outputs[i];
      if (wanted && !wanted.includes(name)) return [];
      const data =
        typeof source === 'number'
          ? fromHeap(this.engine.heap, dtype, run.registers[source])
          : fromHost(dtype, source);
      return [[name, { data, shape: shape.slice() }] as const];
    });
    return Object.fromEntries(entries);
  }

  private lower(tracer: Tracer, shapes: Shape[], slots: Slots): Value[] {
    tracer.runNumber = new Value('int32', [], tracer.addRegister('int32', 1));
    const feeds = this.inputs.map(
      ({ dtype }, i) =>
        new Value(dtype, shapes[i], tracer.addRegister(storedDType(dtype), sizeOf(shapes[i]))),
    );
    return interpretIn(slots, this.graph, feeds).map(asOutput);
  }

  private asPart(part: Graph): Lowering {
    const routine = new Routine(this.engine, this.traces, (inputs) =>
      interpretIn(new Slots(this.constants.slots), part, inputs),
    );
    return (inputs) => routine.call(inputs);
  }
}
