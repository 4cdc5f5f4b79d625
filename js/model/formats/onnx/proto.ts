/** The messages of onnx.proto, as far as running a model needs them. Weights stay views of the file. */
import { PbfReader } from 'pbf';

export interface TensorProto {
  name: string;
  dims: number[];
  dataType: number;
  /** The elements, if they are stored as they lie in memory. */
  raw?: Uint8Array;
  /** Otherwise, the elements that are stored one by one. */
  numbers: number[];
  external?: Map<string, string>;
}

export interface Attribute {
  name: string;
  /** Inside a function: the attribute of its caller that this one stands for. */
  reference?: string;
  /** How much of the file it takes. */
  byteLength: number;
  type: number;
  float?: number;
  int?: number;
  string?: string;
  tensor?: TensorProto;
  graph?: GraphProto;
  floats: number[];
  ints: number[];
  strings: string[];
}

export interface NodeProto {
  name: string;
  opType: string;
  domain: string;
  overload: string;
  inputs: string[];
  outputs: string[];
  attributes: Attribute[];
}

export interface ValueInfo {
  name: string;
  isOtherThanTensor?: boolean;
  dataType?: number;
  dims?: (number | string)[];
}

export interface GraphProto {
  nodes: NodeProto[];
  initializers: TensorProto[];
  hasSparseInitializers: boolean;
  inputs: ValueInfo[];
  outputs: ValueInfo[];
}

export interface FunctionProto extends NodeProto {
  nodes: NodeProto[];
  opsets: Map<string, number>;
  byteLength: number;
}

export interface ModelProto {
  graph?: GraphProto;
  opsets: Map<string, number>;
  functions: FunctionProto[];
  /** All those of its graphs and functions. */
  tensors: TensorProto[];
  byteLength: number;
}

/** Each level of graphs takes three messages. */
const MAX_DEPTH = 100;

/** Each takes far more of JavaScript's heap than of the file, and a full heap ends the process. */
const MAX_MESSAGES_AND_NAMES = 2_000_000;
const MAX_LISTED_NUMBERS = 2 ** 26;

class BeyondLimit extends Error {}

const [VARINT, LENGTH_DELIMITED] = [0, 2];

const standard = (domain: string): string => (domain === 'ai.onnx' ? '' : domain);

class Decoder {
  private readonly pbf: PbfReader;
  private depth = 0;
  private messagesAndNames = 0;
  private listedNumbers = 0;
  private readonly tensors: TensorProto[] = [];

  constructor(bytes: Uint8Array) {
    this.pbf = new PbfReader(bytes);
  }

  model(): ModelProto {
    const [{ tensors }, byteLength] = [this, this.pbf.length];
    const model: ModelProto = { opsets: new Map(), functions: [], tensors, byteLength };
    this.fieldsUpTo(byteLength, (field) => {
      if (field === 7) model.graph = this.graph();
      else if (field === 8) this.opset(model.opsets);
      else if (field === 25) model.functions.push(this.function());
    });
    return model;
  }

  /** The library trusts every length, so each is checked before it is read. */
  private end(): number {
    const { pbf } = this;
    const { pos } = pbf;
    const end = pbf.readVarint() + pbf.pos;
    pbf.pos = pos;
    if (pbf.type === LENGTH_DELIMITED && end > pos && end <= pbf.length) return end;
    throw new Error(`a field at byte ${pos} does not fit its ${pbf.length} bytes`);
  }

  private fieldsUpTo(end: number, read: (field: number) => void): void {
    const { pbf } = this;
    if (++this.depth > MAX_DEPTH) throw new BeyondLimit("The model's graphs are nested too deeply");
    for (let field; (field = pbf.nextField(end)); read(field)) {
      if (pbf.type === LENGTH_DELIMITED) this.end();
    }
    if (pbf.pos !== end) throw new Error(`a message that ends at byte ${end} is malformed`);
    this.depth--;
  }

  private countMessageOrName(): void {
    if (++this.messagesAndNames > MAX_MESSAGES_AND_NAMES)
      throw new BeyondLimit(`The model has more than ${MAX_MESSAGES_AND_NAMES} messages and names`);
  }

  /** Returns its length in bytes. */
  private message(read: (field: number) => void): number {
    this.countMessageOrName();
    const end = this.end();
    const length = this.pbf.readVarint();
    this.fieldsUpTo(end, read);
    return length;
  }

  private string(): string {
    this.countMessageOrName();
    this.end();
    return this.pbf.readString();
  }

  /** Appends one number, or a packed list of them. */
  private numbers(list: number[], kind: 'int64' | 'uint64' | 'float' | 'double'): void {
    const { pbf } = this;
    for (const end = pbf.readPackedEnd(); pbf.pos < end;) {
      if (++this.listedNumbers > MAX_LISTED_NUMBERS)
        throw new BeyondLimit(
          `The model has more than ${MAX_LISTED_NUMBERS} numbers outside raw_data`,
        );
      if (kind === 'float') list.push(pbf.readFloat());
      else list.push(kind === 'double' ? pbf.readDouble() : pbf.readVarint(kind === 'int64'));
    }
  }

  private int(): number {
    if (this.pbf.type === VARINT) return this.pbf.readVarint(true);
    throw new Error(`the field at byte ${this.pbf.pos} is no integer`);
  }

  private opset(opsets: Map<string, number>): void {
    let [domain, version] = ['', 0];
    this.message((field) => {
      if (field === 1) domain = this.string();
      else if (field === 2) version = this.int();
    });
    opsets.set(standard(domain), version);
  }

  private graph(): GraphProto {
    const graph: GraphProto = {
      nodes: [],
      initializers: [],
      hasSparseInitializers: false,
      inputs: [],
      outputs: [],
    };
    this.message((field) => {
      if (field === 1) graph.nodes.push(this.node());
      else if (field === 5) graph.initializers.push(this.tensor());
      else if (field === 11) graph.inputs.push(this.valueInfo());
      else if (field === 12) graph.outputs.push(this.valueInfo());
      else if (field === 15) graph.hasSparseInitializers = true;
    });
    return graph;
  }

  private function(): FunctionProto {
    const defined: FunctionProto = { ...emptyNode(), nodes: [], opsets: new Map(), byteLength: 0 };
    defined.byteLength = this.message((field) => {
      if (field === 1) defined.opType = this.string();
      else if (field === 4) defined.inputs.push(this.string());
      else if (field === 5) defined.outputs.push(this.string());
      else if (field === 7) defined.nodes.push(this.node());
      else if (field === 9) this.opset(defined.opsets);
      else if (field === 10) defined.domain = standard(this.string());
      else if (field === 11) defined.attributes.push(this.attribute());
      else if (field === 13) defined.overload = this.string();
    });
    return defined;
  }

  private node(): NodeProto {
    const node = emptyNode();
    this.message((field) => {
      if (field === 1) node.inputs.push(this.string());
      else if (field === 2) node.outputs.push(this.string());
      else if (field === 3) node.name = this.string();
      else if (field === 4) node.opType = this.string();
      else if (field === 5) node.attributes.push(this.attribute());
      else if (field === 7) node.domain = standard(this.string());
      else if (field === 8) node.overload = this.string();
    });
    return node;
  }

  private attribute(): Attribute {
    const { pbf } = this;
    const attribute: Attribute = {
      name: '',
      byteLength: 0,
      type: 0,
      floats: [],
      ints: [],
      strings: [],
    };
    attribute.byteLength = this.message((field) => {
      if (field === 1) attribute.name = this.string();
      else if (field === 2) attribute.float = pbf.readFloat();
      else if (field === 3) attribute.int = this.int();
      else if (field === 4) attribute.string = this.string();
      else if (field === 5) attribute.tensor = this.tensor();
      else if (field === 6) attribute.graph = this.graph();
      else if (field === 7) this.numbers(attribute.floats, 'float');
      else if (field === 8) this.numbers(attribute.ints, 'int64');
      else if (field === 9) attribute.strings.push(this.string());
      else if (field === 20) attribute.type = this.int();
      else if (field === 21) attribute.reference = this.string();
    });
    return attribute;
  }

  private tensor(): TensorProto {
    const { pbf } = this;
    const tensor: TensorProto = { name: '', dims: [], dataType: 0, numbers: [] };
    const external = new Map<string, string>();
    this.message((field) => {
      // Packed floats lie as they do in memory.
      const isRaw = field === 9 || (field === 4 && !tensor.raw && tensor.numbers.length === 0);
      if (isRaw && pbf.type === LENGTH_DELIMITED) tensor.raw = pbf.readBytes();
      else if (field === 1) this.numbers(tensor.dims, 'int64');
      else if (field === 2) tensor.dataType = this.int();
      else if (field === 4) this.numbers(tensor.numbers, 'float');
      else if (field === 5 || field === 7) this.numbers(tensor.numbers, 'int64');
      else if (field === 11) this.numbers(tensor.numbers, 'uint64');
      else if (field === 8) tensor.name = this.string();
      else if (field === 10) this.numbers(tensor.numbers, 'double');
      else if (field === 13) this.entry(external);
      else if (field === 14 && this.int() === 1) tensor.external = external;
    });
    this.tensors.push(tensor);
    return tensor;
  }

  private entry(entries: Map<string, string>): void {
    const pair = ['', ''];
    this.message((field) => field <= 2 && (pair[field - 1] = this.string()));
    entries.set(pair[0], pair[1]);
  }

  private valueInfo(): ValueInfo {
    const info: ValueInfo = { name: '' };
    const dimension = () => {
      let size: number | string = '';
      this.message((field) => {
        if (field === 1) size = this.int();
        else if (field === 2) size = this.string();
      });
      // Paddle writes an open size as -1.
      info.dims!.push(typeof size === 'number' && size < 0 ? '' : size);
    };
    const tensorType = (field: number) => {
      if (field === 1) info.dataType = this.int();
      if (field !== 2) return;
      info.dims = [];
      this.message((inner) => inner === 1 && dimension());
    };
    const type = (field: number) => {
      if (field === 1) this.message(tensorType);
      else if (field !== 6) info.isOtherThanTensor = true;
    };
    this.message((field) => {
      if (field === 1) info.name = this.string();
      else if (field === 2) this.message(type);
    });
    return info;
  }
}

const emptyNode = (): NodeProto => ({
  name: '',
  opType: '',
  domain: '',
  overload: '',
  inputs: [],
  outputs: [],
  attributes: [],
});

export const damaged = (cause: string): Error =>
  new Error(`The file is no whole ONNX model: ${cause}`);

export function decodeModel(bytes: Uint8Array): ModelProto {
  try {
    return new Decoder(bytes).model();
  } catch (error) {
    if (error instanceof BeyondLimit) throw error;
    throw damaged(
      `${(error as Error).message}. It may have been cut short, or be of another format`,
    );
  }
}
