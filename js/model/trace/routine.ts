/** Takes a run of a graph to its end: on the stages that there are while they serve, and then on new ones. */
import type { Engine } from '../engine.js';
import { builder, type Finding, withBuilder } from '../lower/builder.js';
import { hostValue, Value } from '../lower/value.js';
import { keyOf, type Result, Run } from './stage.js';
import { Tracer } from './tracer.js';
import type { Branch, Traces } from './traces.js';

/** `key` stands for all that `lower` goes by, until it looks at a tensor. */
export function follow(
  traces: Traces,
  run: Run,
  key: string,
  lower: (tracer: Tracer) => Value[],
): Branch {
  let last: Branch | undefined;
  for (let next; (next = traces.after(last, key)); last = next) key = run.advance(next.stage);
  if (!last?.stage.results) {
    const [tracer, known] = [new Tracer(run), run.history.length];
    try {
      withBuilder(tracer, () => tracer.trace(() => lower(tracer)));
    } catch (error) {
      tracer.stages.forEach((stage) => traces.discard(stage));
      throw error;
    }
    tracer.stages.forEach((stage, i) => {
      last = traces.add(last, key, stage);
      key = keyOf(run.history[known + i].finding.numbers);
    });
  }
  traces.touch(last!);
  return last!;
}

/** The registers from `first` on that hold results. */
const madeFor = (results: Result[], first: number): number[] =>
  [...new Set(results.map(({ source }) => source))].filter(
    (source): source is number => typeof source === 'number' && source >= first,
  );

/** A function that other graphs call, and that has traces of its own. */
export class Routine {
  private static count = 0;
  private readonly name = `part ${Routine.count++}`;

  constructor(
    private readonly engine: Engine,
    private readonly traces: Traces,
    private readonly lower: (inputs: Value[]) => Value[],
  ) {}

  /** Ends the caller's stage, and has each of its runs make the call. */
  call(inputs: Value[]): Value[] {
    const numbers = inputs.map(({ known }) => known);
    // A plan takes each tensor once, and two inputs may be views of one.
    const tensors: Value[] = [];
    const places = inputs.map((input, i) => {
      if (numbers[i]) return -1;
      const place = tensors.findIndex(({ elements }) => elements === input.elements);
      return place >= 0 ? place : tensors.push(input) - 1;
    });
    let key = this.name;
    inputs.forEach(({ dtype, shape, elements }, i) => {
      const source = numbers[i] ? `=${keyOf(numbers[i])}` : `${elements.dtype} ${places[i]}`;
      key += `;${dtype} ${shape.join()} ${source}`;
    });
    const lower = (tracer: Tracer) => {
      const own = tensors.map(({ elements, size }) => tracer.addRegister(elements.dtype, size));
      return this.lower(
        inputs.map(({ dtype, shape }, i) =>
          numbers[i]
            ? hostValue(dtype, shape, numbers[i])
            : new Value(dtype, shape, own[places[i]]),
        ),
      );
    };
    const { details, made } = builder.probe(tensors, (_, ids) => this.run(key, ids, lower));
    const results = details as Result[];
    const registers = madeFor(results, tensors.length);
    return results.map(({ dtype, shape, source }) =>
      typeof source === 'number'
        ? new Value(dtype, shape, tensors[source]?.elements ?? made[registers.indexOf(source)])
        : hostValue(dtype, shape, source),
    );
  }

  private run(key: string, ids: number[], lower: (tracer: Tracer) => Value[]): Finding {
    const run = new Run(this.engine, ids);
    try {
      const { id, stage } = follow(this.traces, run, key, lower);
      const tensors = madeFor(stage.results!, ids.length).map((register) => run.take(register));
      return { numbers: [id], tensors, details: stage.results };
    } finally {
      run.dispose();
    }
  }
}
