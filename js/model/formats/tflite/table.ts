/** The tables of a flatbuffer. The library trusts every offset and count, so each is checked here. */
import { ByteBuffer } from 'flatbuffers/mjs/byte-buffer.js';
import { list } from '../../lower/shapes.js';

const decoder = new TextDecoder();

export const damaged = (why: string): Error => new Error(`The TFLite file is damaged: ${why}`);

/** Any number of tables may point at one list, so a small file could stand for any amount. */
const SPARE_ITEMS = 1 << 18;

const SCALARS = {
  int8: [1, 'readInt8'],
  uint8: [1, 'readUint8'],
  uint16: [2, 'readUint16'],
  int32: [4, 'readInt32'],
  uint32: [4, 'readUint32'],
  int64: [8, 'readInt64'],
  uint64: [8, 'readUint64'],
  float32: [4, 'readFloat32'],
} as const;

export type Scalar = keyof typeof SCALARS;

/** The library's other reads are made of these three. */
class CheckedBuffer extends ByteBuffer {
  private items = 0;

  override readUint8(offset: number): number {
    return super.readUint8(this.checked(offset, 1));
  }

  override readUint16(offset: number): number {
    return super.readUint16(this.checked(offset, 2));
  }

  override readInt32(offset: number): number {
    return super.readInt32(this.checked(offset, 4));
  }

  checked(offset: number, length: number): number {
    if (offset >= 0 && length >= 0 && offset + length <= this.capacity()) return offset;
    throw damaged(`it points at ${length} bytes from byte ${offset}, but has ${this.capacity()}`);
  }

  countItems(count: number): void {
    if ((this.items += count) > this.capacity() + SPARE_ITEMS)
      throw damaged('its lists have more items than it has bytes');
  }
}

/** A field goes by its place in the schema. A union takes two: its type, then its table. */
export class Table {
  /** One that lacks every field. */
  static readonly EMPTY = new Table(undefined as never, 0);

  private constructor(
    private readonly buffer: CheckedBuffer,
    private readonly position: number,
  ) {}

  static rootOf(file: Uint8Array): Table {
    const buffer = new CheckedBuffer(file);
    return new Table(buffer, buffer.__indirect(0));
  }

  has(field: number): boolean {
    return this.offsetOf(field) !== 0;
  }

  /** A writer leaves out the fields at the end that it does not set. */
  get fieldCount(): number {
    const { buffer, position } = this;
    return buffer ? buffer.readUint16(position - buffer.readInt32(position)) / 2 - 2 : 0;
  }

  number(field: number, type: Scalar, byDefault = 0): number {
    const offset = this.offsetOf(field);
    return offset ? Number(this.buffer[SCALARS[type][1]](this.position + offset)) : byDefault;
  }

  flag(field: number, byDefault = false): boolean {
    return this.number(field, 'uint8', +byDefault) !== 0;
  }

  table(field: number): Table {
    const offset = this.offsetOf(field);
    return offset ? this.tableAt(this.position + offset) : Table.EMPTY;
  }

  numbers(field: number, type: Scalar): number[] {
    const [width, read] = SCALARS[type];
    return this.list(field, width, (at) => Number(this.buffer[read](at)));
  }

  tables(field: number): Table[] {
    return this.list(field, 4, (at) => this.tableAt(at));
  }

  string(field: number): string {
    const bytes = this.bytes(field);
    this.buffer?.countItems(bytes.length);
    // A decoder takes no shared memory.
    return decoder.decode(new Uint8Array(bytes));
  }

  /** A view of the file. */
  bytes(field: number): Uint8Array {
    return this.has(field) ? this.span(...this.vector(field, 1)) : new Uint8Array(0);
  }

  /** Bytes that lie after the flatbuffer if the table gives their offset and size, or else in `field`. */
  bytesOrAfter(field: number, offsetField: number): Uint8Array {
    const offset = this.number(offsetField, 'uint64');
    return offset > 1
      ? this.span(offset, this.number(offsetField + 1, 'uint64'))
      : this.bytes(field);
  }

  private offsetOf(field: number): number {
    return this.buffer ? this.buffer.__offset(this.position, 4 + 2 * field) : 0;
  }

  private tableAt(pointer: number): Table {
    return new Table(this.buffer, this.buffer.__indirect(pointer));
  }

  private span(start: number, length: number): Uint8Array {
    return this.buffer.bytes().subarray(this.buffer.checked(start, length), start + length);
  }

  private vector(field: number, width: number): [start: number, length: number] {
    const { buffer } = this;
    const pointer = this.position + this.offsetOf(field);
    const length = buffer.__vector_len(pointer);
    return [buffer.checked(buffer.__vector(pointer), length * width), length];
  }

  private list<Item>(field: number, width: number, read: (at: number) => Item): Item[] {
    if (!this.has(field)) return [];
    const [start, length] = this.vector(field, width);
    this.buffer.countItems(length);
    return list(length, (i) => read(start + i * width));
  }
}
