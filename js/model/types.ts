/** What users of a model see. These types name nothing from the DOM, which Node projects lack. */
import type { BuildInfo } from '../module/builds.js';
import type { Bytes, LoadOptions, Location } from '../module/options.js';

/** The typed array of each dtype. */
export interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  /** The bits of each element. */
  float16: Uint16Array;
  bool: Uint8Array;
  int8: Int8Array;
  uint8: Uint8Array;
  int16: Int16Array;
  uint16: Uint16Array;
  int32: Int32Array;
  uint32: Uint32Array;
  int64: BigInt64Array;
  uint64: BigUint64Array;
}

export type DType = keyof Arrays;
export type Data = Arrays[DType];

/** An input or output of a model. */
export interface Port {
  name: string;
  dtype: DType;
  /** An open size is a string: its name, or '' if it has none. Undefined if the file gives no rank. */
  shape: (number | string)[] | undefined;
  /** Set for a quantised one of a TFLite model: the integer `n` stands for `(n - zeroPoint) * scale`. */
  scale?: number;
  zeroPoint?: number;
}

export interface Feed {
  /** The typed array of the input's dtype. */
  data: ArrayBufferView;
  /** May be left out where the input has no open size. */
  shape?: readonly number[];
}

export interface Tensor<Of extends DType = DType> {
  data: Arrays[Of];
  shape: number[];
}

export interface StepTime {
  /** As `describePlan` prints it. */
  step: string;
  ms: number;
}

/** A URL, a path in Node, the bytes themselves, or a `Blob` of them. */
export type Source = Location | Bytes | { arrayBuffer(): Promise<ArrayBuffer> };

/** Where each file is that a model names. A string in a list is both the name and the place. */
export type ExternalData =
  Readonly<Record<string, Source>> | readonly (string | { path: string; data: Source })[];

export interface Progress {
  /** In bytes, of all the files that have been asked for so far. */
  loaded: number;
  /** Undefined if a server has not said. */
  total: number | undefined;
}

export interface FileOptions {
  /** An `AbortSignal`. */
  signal?: { throwIfAborted(): void };
  onProgress?(progress: Progress): void;
  externalData?: ExternalData;
}

export interface ModelOptions extends LoadOptions, FileOptions {
  /** Which of a TFLite file's signatures to run. By default that of its first subgraph. */
  signature?: string;
}

/** A model, with an instance of the module of its own. */
export interface Model {
  readonly info: BuildInfo;
  /** In the file's order. */
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /**
   * Takes each input by its name, and gives each output. The results are copies, and stay valid.
   * `run<'int64'>(feeds)` tells TypeScript their dtype.
   */
  run<Of extends DType = 'float32'>(feeds: Record<string, Feed>): Record<string, Tensor<Of>>;
  /** Runs the model, and gives the time of each step. */
  profile(feeds: Record<string, Feed>): StepTime[];
  /** Gives the variables of a TFLite model, which last from run to run, their first values again. */
  reset(): void;
  /** Ends the workers and frees the heap. Any later run throws. */
  dispose(): void;
}
