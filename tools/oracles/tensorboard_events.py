"""Writes the event file that packages/training must match, with TensorBoard's own writer."""
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

scalars = {"loss": 0.1, "kappa": -0.25, "rate": 0, "organDice/côlon": 1}
summary = Summary(value=[Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()])
writer = RecordWriter(open("packages/training/test/fixtures/scalars.tfrecord", "wb"))
writer.write(Event(wall_time=1e9, file_version="brain.Event:2").SerializeToString())
writer.write(Event(wall_time=1e9 + 0.5, step=300, summary=summary).SerializeToString())
writer.close()
