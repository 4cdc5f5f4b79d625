import type { Heap } from './heap.js';
import type { requireKeys } from './keys.js';

/** Holds the shapes and axes of any ordinary call. Longer lists get blocks of their own. */
const ARENA_LENGTH = 256;

/** Turns the arguments of one call into raw numbers, refusing any that would be truncated. */
export class Marshaller<T> {
  private kernel = '';
  private arena: Int32Array;
  private readonly arenaAddress: number;
  private arenaUsed = 0;
  /** The addresses of the lists that did not fit in the arena. */
  private readonly longLists: number[] = [];

  /**
   * `idOf` gives 0 for a tensor that is not in the heap. `checkKeys` sees each geometry object first,
   * and is for callers whose objects no compiler has checked.
   */
  constructor(
    private readonly heap: Heap,
    private readonly idOf: (tensor: T) => number,
    readonly checkKeys?: typeof requireKeys,
  ) {
    this.arenaAddress = heap.allocateIntegers(ARENA_LENGTH);
    this.arena = this.viewArena();
  }

  begin(kernel: string): void {
    this.kernel = kernel;
    this.release();
  }

  end(status: number): void {
    const message = status === 0 ? undefined : this.heap.lastError();
    this.release();
    if (message !== undefined) throw new Error(message);
  }

  tensor(name: string, tensor: T): number {
    if (tensor === undefined || tensor === null) this.refuse(name, tensor, 'a tensor');
    const id = this.integer(name, this.idOf(tensor));
    return id !== 0 ? id : this.refuse(name, 'of dtype string, or absent', 'a numeric tensor');
  }

  optionalTensor(name: string, tensor: T | null | undefined): number {
    return tensor ? this.tensor(name, tensor) : 0;
  }

  tensors(name: string, tensors: readonly T[]): number {
    return this.list(
      name,
      tensors.map((tensor) => this.tensor(name, tensor)),
    );
  }

  integer(name: string, value: number): number {
    return (value | 0) === value ? value : this.refuse(name, value, 'a 32-bit integer');
  }

  real(name: string, value: number): number {
    return typeof value === 'number' ? value : this.refuse(name, value, 'a number');
  }

  choice(name: string, value: string, choices: readonly string[]): number {
    const index = choices.indexOf(value);
    return index >= 0 ? index : this.refuse(name, value, `one of ${choices.join(', ')}`);
  }

  /** Returns the address of a copy of `values` that lasts until the call ends. */
  list(name: string, values: ArrayLike<number>): number {
    const start = this.arenaUsed;
    if (start + values.length > ARENA_LENGTH) return this.longList(name, values);
    // Growth empties a view of unshared memory; a view of shared memory stays valid.
    if (this.arena.length === 0) this.arena = this.viewArena();
    this.copy(name, values, this.arena, start);
    this.arenaUsed += values.length;
    return this.arenaAddress + start * Int32Array.BYTES_PER_ELEMENT;
  }

  private longList(name: string, values: ArrayLike<number>): number {
    const integers = new Int32Array(values.length);
    this.copy(name, values, integers, 0);
    const address = this.heap.allocateIntegers(integers.length);
    this.longLists.push(address);
    this.heap.view('int32', address, integers.length).set(integers);
    return address;
  }

  private copy(name: string, values: ArrayLike<number>, to: Int32Array, start: number): void {
    for (let i = 0, count = values.length; i < count; i++) {
      const value = values[i];
      if ((value | 0) !== value) {
        this.refuse(name, `[${Array.from(values).join(', ')}]`, '32-bit integers');
      }
      to[start + i] = value;
    }
  }

  private viewArena(): Int32Array {
    return this.heap.view('int32', this.arenaAddress, ARENA_LENGTH) as Int32Array;
  }

  private release(): void {
    this.arenaUsed = 0;
    while (this.longLists.length > 0) this.heap.wasm._free(this.longLists.pop()!);
  }

  private refuse(name: string, value: unknown, expected: string): never {
    this.release();
    throw new Error(`${this.kernel}: ${name} is ${String(value)}, but must be ${expected}`);
  }
}
