import type { BuildInfo } from './builds.js';
import type { StructuringElement } from './elements.js';
import type { EmscriptenModule } from './emscripten.js';
import {
  bindKernels,
  DTypeNames,
  type Kernels,
  type MorphologyOperation,
} from './generated/kernels.js';
import {
  ARRAYS,
  type Copy,
  Heap,
  type NumericDType,
  requireId,
  type TfjsDType,
  type Values,
  valuesPerElement,
} from './heap.js';
import { requireKeys } from './keys.js';
import { loadInstance, type Instance } from './load.js';
import { Marshaller } from './marshaller.js';
import { type Morphed, morphology } from './morphology.js';
import { checkLoadOptions, type LoadOptions } from './options.js';
import { fromPixels, type Pixels, type RgbaPixels, toPixels } from './pixels.js';
import { Plans, type PlanTensors, requirePlanTensors } from './plans.js';
import { fitValues, type GivenValues, requireArray } from './values.js';

/** One instance of the module, with a heap and threads of its own. A tensor is an id. */
export interface KernelModule {
  readonly info: BuildInfo;
  /** Every entry point, with typed arguments. A refused call throws. */
  readonly kernels: Kernels<number>;
  /** The raw module: its exports, and views of the heap. */
  readonly wasm: EmscriptenModule;
  /** Wraps an export. An entry point so wrapped takes plain numbers, and returns a status. */
  cwrap: EmscriptenModule['cwrap'];
  /** The message of the last call that returned a status other than 0. */
  lastError(): string;
  /**
   * Makes a tensor from values, or one of so many zeros. A complex element is two values, and
   * float16 comes as bits in a `Uint16Array`.
   */
  createTensor(dtype: NumericDType, valuesOrCount: GivenValues | number): number;
  /** Makes a tensor with no storage, for `buildPlan`. */
  createPlaceholder(dtype: NumericDType, count: number): number;
  /** Lets the packed form of constant weights replace them, so that they are held only once. */
  handOver(id: number): void;
  /** Returns a copy of a tensor's values. `readTensor<'int64'>(id)` tells TypeScript the dtype. */
  readTensor<Of extends NumericDType = TfjsDType>(id: number): Copy<Values<Of>>;
  /** Replaces all of a tensor's values. */
  writeTensor(id: number, values: GivenValues): void;
  /**
   * Makes a float32 image of [height, width, channels], with values from 0 to 255, of each pixel's
   * first `channels` bytes. By default that is all but alpha.
   */
  fromPixels(pixels: Pixels, channels?: number): number;
  /** Rounds and clamps a grey, RGB or RGBA image, with values from 0 to 255, to RGBA bytes. */
  toPixels(id: number, size: { width: number; height: number }): RgbaPixels;
  /** Dilates, erodes, opens or closes an image of bytes, or takes a difference of those. */
  morphology<Image extends Pixels>(
    image: Image,
    operation: MorphologyOperation,
    element: StructuringElement,
  ): Morphed<Image>;
  disposeTensor(id: number): void;
  /** Runs `calls`, and returns the id of a plan that does the same in one call. */
  recordPlan(tensors: PlanTensors, calls: () => void): number;
  /** The same, but nothing runs, so any tensor but a constant may be a placeholder. */
  buildPlan(tensors: PlanTensors, calls: () => void): number;
  /** The tensors have the dtypes and counts of the recorded ones. */
  runPlan(plan: number, tensors: PlanTensors): void;
  /** A line for each step of a plan that has run. */
  describePlan(plan: number): string;
  disposePlan(plan: number): void;
  /** Lets convolutions use Winograd's algorithm, as they do at first, or forbids it. */
  allowWinograd(allowed: boolean): void;
  /** Ends the workers and frees the heap. Any later call throws. */
  dispose(): void;
}

interface Running {
  instance: Instance;
  heap: Heap;
  kernels: Kernels<number>;
  plans: Plans;
}

function start(instance: Instance): Running {
  const heap = new Heap(instance.wasm);
  const marshaller = new Marshaller(heap, (id: number) => id, requireKeys);
  return {
    instance,
    heap,
    kernels: bindKernels(instance.wasm, marshaller),
    plans: new Plans(heap),
  };
}

function requireDType(dtype: NumericDType): NumericDType {
  const names = Object.keys(ARRAYS);
  if (names.includes(dtype)) return dtype;
  throw new Error(`dtype is ${dtype}, but must be one of ${names.join(', ')}`);
}

function createTensor(heap: Heap, dtype: NumericDType, from: GivenValues | number): number {
  if (typeof from === 'number') {
    const id = heap.create(dtype, from);
    const { buffer, byteOffset, byteLength } = heap.viewOf(id);
    new Uint8Array(buffer, byteOffset, byteLength).fill(0);
    return id;
  }
  const values = fitValues(dtype, requireArray(from));
  return heap.createFrom(dtype, Math.ceil(values.length / valuesPerElement(dtype)), values);
}

function writeTensor(heap: Heap, id: number, values: GivenValues): void {
  const fitted = fitValues(heap.dtypeOf(id), requireArray(values));
  const view = heap.viewOf(id);
  if (fitted.length !== view.length) {
    throw new Error(`Tensor ${id} takes ${view.length} values, but got ${fitted.length}`);
  }
  view.set(fitted as never);
  heap.wasm._tensor_written(id);
}

function wrap(running: Running | undefined, info: BuildInfo): KernelModule {
  function live(): Running {
    if (!running) throw new Error('This module has been disposed');
    return running;
  }
  function refuse(): never {
    throw new Error(live().heap.lastError());
  }
  return {
    info,
    get kernels() {
      return live().kernels;
    },
    get wasm() {
      return live().instance.wasm;
    },
    cwrap(name, returns, parameters) {
      const { wasm } = live().instance;
      if (!(`_${name}` in wasm)) throw new Error(`The module has no export named ${name}`);
      return wasm.cwrap(name, returns, parameters);
    },
    lastError: () => live().heap.lastError(),
    createTensor: (dtype, valuesOrCount) =>
      createTensor(live().heap, requireDType(dtype), valuesOrCount),
    createPlaceholder: (dtype, count) =>
      live().heap.wasm._create_placeholder(DTypeNames.indexOf(requireDType(dtype)), count) ||
      refuse(),
    handOver(id) {
      if (live().heap.wasm._hand_over_tensor(requireId(id)) !== 0) refuse();
    },
    readTensor<Of extends NumericDType>(id: number) {
      const { heap } = live();
      const values = heap.viewOf(id).slice() as Copy<Values<Of>>;
      return heap.wasm._tensor_read(id) === 0 ? values : refuse();
    },
    writeTensor: (id, values) => writeTensor(live().heap, id, values),
    fromPixels: (pixels, channels) => fromPixels(live(), pixels, channels),
    toPixels: (id, size) => toPixels(live(), id, size),
    morphology: (image, operation, element) =>
      morphology(live(), info.threads, image, operation, element),
    disposeTensor(id) {
      if (live().heap.wasm._dispose_tensor(requireId(id)) !== 0) refuse();
    },
    recordPlan: (tensors, calls) => live().plans.record(requirePlanTensors(tensors), calls, true),
    buildPlan: (tensors, calls) => live().plans.record(requirePlanTensors(tensors), calls, false),
    runPlan(plan, tensors) {
      if (live().plans.run(plan, requirePlanTensors(tensors)) !== 'done') refuse();
    },
    describePlan: (plan) => live().plans.describe(plan) ?? refuse(),
    disposePlan: (plan) => void (live().plans.dispose(plan) || refuse()),
    allowWinograd: (allowed) => live().instance.wasm._allow_winograd(allowed ? 1 : 0),
    dispose() {
      running?.instance.dispose();
      running = undefined;
    },
  };
}

/** Loads a new instance of the module. Rejects with an error that names the cause and the cure. */
export async function load(options: LoadOptions = {}): Promise<KernelModule> {
  const instance = await loadInstance(checkLoadOptions(options));
  return wrap(start(instance), instance.info);
}
