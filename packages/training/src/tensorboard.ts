import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import crc32c from 'crc-32/crc32c.js';

function maskedChecksum(bytes: Uint8Array): number {
  const crc = crc32c.buf(bytes);
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;
}

/** An `Event` of TensorFlow's event.proto, framed as a TFRecord. */
function record(unixSeconds: number, fill: (event: BinaryWriter) => void): Uint8Array {
  const event = new BinaryWriter().tag(1, WireType.Bit64).double(unixSeconds);
  fill(event);
  const body = event.finish();
  const length = new BinaryWriter().fixed64(body.length).finish();
  const framed = new BinaryWriter();
  for (const part of [length, body]) framed.raw(part).fixed32(maskedChecksum(part));
  return framed.finish();
}

/** The first bytes of a TensorBoard event file, whose name must start with `events.out.tfevents.`. */
export function encodeEventHeader(unixSeconds: number): Uint8Array {
  return record(unixSeconds, (event) => event.tag(3, WireType.LengthDelimited).string('brain.Event:2'));
}

function scalarsOf(values: object, prefix = ''): [tag: string, value: number][] {
  return Object.entries(values).flatMap(([name, value]: [string, unknown]) => {
    if (value instanceof Object) return scalarsOf(value, `${prefix}${name}/`);
    return Number.isFinite(value) ? [[prefix + name, value as number] as [string, number]] : [];
  });
}

/** Encodes a step for a TensorBoard event file: the finite numbers in `values`, nested as `group/name`. */
export function encodeScalarEvent(unixSeconds: number, step: number, values: object): Uint8Array {
  return record(unixSeconds, (event) => {
    event.tag(2, WireType.Varint).int64(step).tag(5, WireType.LengthDelimited).fork();
    for (const [tag, value] of scalarsOf(values)) {
      event.tag(1, WireType.LengthDelimited).fork();
      event.tag(1, WireType.LengthDelimited).string(tag).tag(2, WireType.Bit32).float(value).join();
    }
    event.join();
  });
}
