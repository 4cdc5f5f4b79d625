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
import type { Data, DType, Feed, Port, StepTime, Tensor } from './types.js';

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

/** A feed, or a variable as the last run left it. */
interface Given {
  dtype: DType;
  shape: Shape;
  data: Data;
}

export class Runner {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  private readonly graph: Graph;
  private readonly constants: Constants;
  private readonly traces: Traces;
  private readonly cutter: Cutter;
  private state: Given[] = [];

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
    const given = checkFeeds(this.inputs, feeds)
      .map((feed, i): Given => ({ ...feed, dtype: this.inputs[i].dtype }))
      .concat(this.state);
    const run = new Run(this.engine);
    try {
      run.registers.push(toHeap(this.engine.heap, 'int32', Int32Array.of(this.traces.runs)));
      given.forEach((each, i) => run.registers.push(this.upload(each, this.inputs[i]?.name)));
      let slots: Slots | undefined;
      const lower = (tracer: Tracer) =>
        this.lower(tracer, given, (slots = new Slots(this.constants.slots)));
      const { stage } = follow(this.traces, run, given.map(({ shape }) => shape).join(';'), lower);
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

  reset(): void {
    this.state = [];
  }

  dispose(): void {
    this.traces.clear();
    this.constants.dispose();
  }

  private upload({ dtype, data }: Given, name = 'the state'): number {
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
    const tensorOf = ({ dtype, shape, source }: Result) => ({
      data:
        typeof source === 'number'
          ? fromHeap(this.engine.heap, dtype, run.registers[source])
          : fromHost(dtype, source),
      shape: shape.slice(),
    });
    const entries = this.outputs.flatMap(({ name }, i) =>
      wanted && !wanted.includes(name) ? [] : [[name, tensorOf(results[i])] as const],
    );
    this.state = results
      .slice(this.outputs.length)
      .map((result) => ({ ...tensorOf(result), dtype: result.dtype }));
    return Object.fromEntries(entries);
  }

  private lower(tracer: Tracer, given: Given[], slots: Slots): Value[] {
    tracer.runNumber = new Value('int32', [], tracer.addRegister('int32', 1));
    const feeds = given.map(
      ({ dtype, shape }) =>
        new Value(dtype, shape, tracer.addRegister(storedDType(dtype), sizeOf(shape))),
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
