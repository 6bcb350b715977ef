"""tf.data, eagerly and in graphs. Each dataset has a batch size of its own to be known by."""

import time

import tensorflow as tf


def numbers(count, batch_size):
    return tf.data.Dataset.range(count).batch(batch_size)


def slowly(batch):
    time.sleep(0.02)
    return batch


pairs = tf.data.Dataset.from_tensor_slices({"image": tf.ones((10, 32, 32)), "name": tf.fill([10], "x")}).batch(4)
for _ in range(2):
    print([batch["image"].shape[0] for batch in pairs])
for _ in range(3):
    print([batch.tolist() for batch in numbers(100, 2).take(2).as_numpy_iterator()])

iterator = iter(numbers(9, 3))
print(iterator.get_next().numpy(), next(iterator).numpy())
while (optional := iterator.get_next_as_optional()).has_value():
    print(optional.get_value().numpy())

slow = numbers(200, 5).map(lambda batch: tf.numpy_function(slowly, [batch], tf.int64))  # [slow-made]
for _ in slow:  # [slow-loop]
    time.sleep(0.002)


@tf.function
def total(dataset, iterator):
    result = tf.reduce_sum(next(iterator)) + tf.reduce_sum(iterator.get_next())
    for batch in dataset:
        result += tf.reduce_sum(batch)
    return result


print(int(total(numbers(12, 6), iter(numbers(12, 6)))))

for options, batch_size in ({"steps_per_execution": 2}, 7), ({}, 8), ({"run_eagerly": True}, 14):
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse", **options)
    examples = tf.data.Dataset.from_tensor_slices((tf.ones((56, 3)), tf.ones(56))).batch(batch_size)
    print(model.fit(examples, epochs=2, shuffle=False, verbose=0).history)
