type Method = (...args: never[]) => unknown;

/** `object`, or the prototype from which it has the property. */
function ownerOf(object: object, name: string): object {
  const prototype = Object.getPrototypeOf(object);
  const isOwn = Object.getOwnPropertyDescriptor(object, name) !== undefined;
  return isOwn || !prototype ? object : ownerOf(prototype, name);
}

/** Changes to methods and fields, all of which `stop` takes back. */
export class Spies {
  private readonly undos: (() => void)[] = [];

  /** Has `spy` make each call of a method, for all objects that share it, by calling `proceed`. */
  around<Target, Args extends unknown[]>(
    object: object,
    name: string,
    spy: (proceed: () => unknown, target: Target, ...args: Args) => unknown,
  ): void {
    this.replace(object, name, ({ value, get }) => {
      const original: Method = get ?? value;
      function method(this: Target, ...args: Args): unknown {
        return spy(() => Reflect.apply(original, this, args), this, ...args);
      }
      return get ? { get: method as () => unknown } : { value: method };
    });
  }

  /** Has `notice` see each call of a method or a getter before it runs. */
  before<Target, Args extends unknown[]>(
    object: object,
    name: string,
    notice: (target: Target, ...args: Args) => void,
  ): void {
    this.around(object, name, (proceed, target: Target, ...args: Args) => {
      notice(target, ...args);
      return proceed();
    });
  }

  /** A read of the field gives what `onRead` makes of its value. False if it is no plain field. */
  field(
    object: object,
    name: string,
    onRead: (value: unknown) => unknown,
    onWrite: () => void,
  ): boolean {
    const field = Object.getOwnPropertyDescriptor(object, name);
    if (!field?.writable || !field.configurable) return false;
    Object.defineProperty(object, name, {
      get: () => onRead(field.value),
      set(value) {
        onWrite();
        field.value = value;
      },
    });
    this.undos.push(() => Object.defineProperty(object, name, field));
    return true;
  }

  stop(): void {
    while (this.undos.length > 0) this.undos.pop()!();
  }

  private replace(
    object: object,
    name: string,
    change: (original: PropertyDescriptor) => PropertyDescriptor,
  ): void {
    const owner = ownerOf(object, name);
    const original = Object.getOwnPropertyDescriptor(owner, name);
    if (!original) return;
    Reflect.defineProperty(owner, name, change(original));
    this.undos.push(() => Reflect.defineProperty(owner, name, original));
  }
}
