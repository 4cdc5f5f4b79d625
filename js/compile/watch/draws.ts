/**
 * Has the module draw the random numbers of `tf.randomUniform` and `tf.randomNormal`, so that each
 * replay gets new ones. Those ops run no kernel. Without a seed, they take one from `Math.random`,
 * fill an array, and make a tensor of it.
 */
import {
  add,
  cos,
  type DataType,
  engine,
  keep,
  log,
  mul,
  OP_SCOPE_SUFFIX,
  randomNormal,
  randomUniform,
  sqrt,
  sub,
  type Tensor,
  type TensorInfo,
} from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../../backend/backend.js';
import type { Spies } from './spies.js';

const OPS = { randomUniform, randomNormal };

const IN_JAVASCRIPT = 'it draws random numbers in JavaScript';

/** The bounds of a uniform distribution, or the mean and the deviation of a normal one. */
type Law = [number, number];
const STANDARD: Law = [0, 1];

interface Draw {
  op: keyof typeof OPS;
  seed: number;
}

interface Layer {
  getClassName?(): string;
  stddev: number;
  rate: number;
}

function noiseOf(part: object): Law[] {
  const layer = part as Layer;
  const name = layer.getClassName?.();
  if (name === 'GaussianNoise') return [[0, layer.stddev]];
  return name === 'GaussianDropout' ? [[1, Math.sqrt(layer.rate / (1 - layer.rate))]] : [];
}

/** The input that decides all random numbers of one call. The caller owns its buffer. */
export const newDraw = (backend: BackendWasm, fraction = Math.random()): TensorInfo =>
  backend.makeOutput([], 'int32', undefined, Int32Array.of(fraction * 2 ** 32));

export class DrawWatch {
  /** The recording's own draw, once it has needed one. */
  standIn?: Tensor;

  private streams = 0;
  /** That of an op which has yet to make its tensor. */
  private pending?: Draw;
  /** While it is, an op returns its array and makes no tensor, which the recording would hold. */
  private isSampling = false;

  /** `parts` are the layers that the function has run so far, and what is within them. */
  constructor(
    private readonly backend: BackendWasm,
    private readonly parts: Set<object>,
    private readonly refuse: (reason: string) => void,
  ) {}

  start(spies: Spies): void {
    spies.around(Math, 'random', (proceed) => this.noteSeed(proceed() as number));
    spies.around(
      engine(),
      'makeTensor',
      (proceed, _, values: Float32Array, shape: number[], dtype: DataType) =>
        this.isSampling ? values : (this.replace(values, shape, dtype) ?? proceed()),
    );
  }

  obstacle(): string | undefined {
    return this.pending && IN_JAVASCRIPT;
  }

  /** Two recordings may well draw the same few numbers, so comparing them is not enough. */
  private noteSeed(seed: number): number {
    const op = engine().state.activeScope?.name.replace(OP_SCOPE_SUFFIX, '');
    const isSeed = op === 'randomUniform' || op === 'randomNormal';
    if (isSeed && !this.pending) this.pending = { op, seed };
    else this.refuse(IN_JAVASCRIPT);
    return seed;
  }

  private replace(values: Float32Array, shape: number[], dtype: string): Tensor | undefined {
    const draw = this.pending;
    if (!draw) return undefined;
    this.pending = undefined;
    const isOurs = dtype === 'float32' && engine().backend === this.backend;
    const law = isOurs && this.lawOf(draw, values);
    if (!law) return void this.refuse(IN_JAVASCRIPT);
    this.standIn ??= keep(this.adopt(newDraw(this.backend, draw.seed)));
    return draw.op === 'randomUniform' ? this.uniform(shape) : this.normal(shape, law);
  }

  /** An op's arguments are out of sight, so this tries which ones give the same first numbers. */
  private lawOf({ op, seed }: Draw, values: Float32Array): Law | undefined {
    const guesses = [STANDARD, ...(op === 'randomNormal' ? [...this.parts].flatMap(noiseOf) : [])];
    const count = Math.min(values.length, 8);
    this.isSampling = true;
    try {
      return guesses.find((guess) => {
        const sample = OPS[op]([count], ...guess, 'float32', seed) as unknown as Float32Array;
        return sample.every((value, i) => value === values[i]);
      });
    } finally {
      this.isSampling = false;
    }
  }

  private uniform(shape: number[]): Tensor {
    const out = this.adopt(this.backend.makeOutput(shape, 'float32'));
    this.backend.kernels.RandomUniform(this.standIn!, out, 0, this.streams++);
    return out;
  }

  /** By the Box-Muller transform. */
  private normal(shape: number[], [mean, deviation]: Law): Tensor {
    const radius = sqrt(mul(log(sub(1, this.uniform(shape))), -2));
    const standard = mul(radius, cos(mul(this.uniform(shape), 2 * Math.PI)));
    return add(mul(standard, deviation), mean);
  }

  private adopt(info: TensorInfo): Tensor {
    return engine().makeTensorFromTensorInfo(info, this.backend);
  }
}
