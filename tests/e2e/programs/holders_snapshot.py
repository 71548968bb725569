"""Values that are put aside without a copy, and sharing that is meant. `expect:` marks the write."""

import collections

import numpy as np


def data():
    return np.arange(1.0, 7.0)


class World:
    def __init__(self):
        self.position = data()

    def reset(self):
        return self.position


# Faulty.


def case_convergence_test():
    point = data()
    while True:
        previous = point
        point *= 0.5  # expect: snapshot
        if np.abs(point - previous).max() < 1e-6:
            return point


def case_second_name_for_the_start():
    start = data()
    point = start
    point += 1  # expect: snapshot
    return np.linalg.norm(point - start)


def case_cast_that_returns_its_input():
    signal = data()
    noisy = np.asarray(signal, dtype=float)
    noisy += 0.5  # expect: snapshot
    return np.mean((noisy - signal) ** 2)


class Tracker:
    def __init__(self):
        self.now = data()
        self.before = self.now

    def speed(self):
        self.now += 1  # expect: snapshot
        return self.now - self.before


def case_two_attributes():
    return Tracker().speed()


def case_restore():
    weights = data()
    backup = weights
    weights += 1  # expect: snapshot
    weights[:] = backup


def case_restore_from_a_slice():
    weights = data()
    backup = weights[:]
    weights -= 1  # expect: snapshot
    weights[:] = backup


def case_history():
    point, history = data(), []
    for _ in range(4):
        point += 1  # expect: snapshot
        history.append(point)
    return np.array(history)


def case_history_of_records():
    point, log = data(), []
    for step in range(4):
        log.append({"step": step, "point": point})
        point *= 2  # expect: snapshot
    return [record["point"].sum() for record in log]


def case_frame_stack():
    frame, frames = data(), collections.deque(maxlen=3)
    for step in range(5):
        frame[:] = step  # expect: snapshot
        frames.append(frame)
    return np.stack(frames)


def descend(callback):
    point = data()
    for _ in range(3):
        point[0] /= 2  # expect: snapshot
        callback(point)


def case_collected_by_a_callback():
    path = []
    descend(path.append)
    return np.concatenate(path)


class Walker(World):
    def step(self):
        self.position += 1  # expect: snapshot
        return self.position


def case_collected_by_a_comprehension():
    walker = Walker()
    return np.stack([walker.step() for _ in range(4)])


class Runner(World):
    def step(self):
        self.position += 2  # expect: snapshot
        return self.position, 1.0


def case_observation_and_next_observation():
    runner, rows = Runner(), np.zeros((2, 6))
    observation = runner.reset()
    following, _ = runner.step()
    rows[0] = observation
    rows[1] = following


def blocks():
    block = np.empty(4)
    for number in range(4):
        block[:] = number  # expect: snapshot
        yield block


def case_previous_block():
    last, steps = None, []
    for block in blocks():
        if last is not None:
            steps.append((block - last).sum())
        last = block


def case_corners_to_centres():
    boxes = data().reshape(3, 2)
    left = boxes[:, 0]
    boxes[:, 0] = (left + boxes[:, 1]) / 2  # expect: snapshot
    boxes[:, 1] = boxes[:, 1] - left


def case_two_results_in_one_array():
    means = errors = np.zeros(3)
    for i in range(3):
        means[i] = 10 + i
        errors[i] = 1  # expect: snapshot
    return means.sum()


class Marker:
    def __init__(self, position):
        self.shown = position

    def move(self, position):
        return not np.allclose(position, self.shown)


def case_change_test_through_allclose():
    position = data()
    marker = Marker(position)
    position += 1  # expect: snapshot
    return marker.move(position)


def case_original_is_read_after_a_cast():
    truth = data()
    observed = np.asarray(truth, dtype=float)
    observed[:2] = 0  # expect: snapshot
    return truth.mean()


class Sensor(World):
    def read(self):
        self.position *= 2  # expect: snapshot
        return self.position


def case_difference_with_the_next_result():
    sensor = Sensor()
    first = sensor.reset()
    return sensor.read() - first


class Filter:
    def __init__(self, estimate):
        self.estimate = estimate

    def correct(self, reading):
        self.estimate += 0.5 * (reading - self.estimate)  # expect: snapshot


def case_two_filters_with_one_prior():
    prior = data()
    left, right = Filter(prior), Filter(prior)
    left.correct(1)
    right.correct(9)


class Mean:
    def __init__(self):
        self.total = data()

    def add(self, value):
        self.total += value  # expect: snapshot

    def load(self, other):
        self.total = other.total


def case_loaded_without_a_copy():
    running, frozen = Mean(), Mean()
    frozen.load(running)
    running.add(1)
    return frozen.total.sum()


# Correct.


def case_one_name_twice():
    values = data()
    values += 1
    return values * values, values != values, np.dot(values, values)


def case_second_name_taken_after_the_write():
    values = data()
    values += 1
    same = values
    return same @ values


def case_live_view():
    world = World()
    position = world.position
    for _ in range(3):
        world.position += 1
        position.sum()


def case_checked_view():
    table = data()
    row = table[:]
    table += 1
    assert np.array_equal(row, table)


class Stepper(World):
    def step(self):
        self.position += 1
        return self.position


def case_result_used_before_the_next():
    stepper, history = Stepper(), []
    position = stepper.reset()
    for _ in range(4):
        history.append(position.copy())
        position = stepper.step()
    return np.stack(history), position.sum()


def case_result_copied_in_time():
    stepper = Stepper()
    position = stepper.reset().copy()
    return stepper.step() - position


def case_padding_row():
    padding = np.zeros(6)
    for i in range(6):
        padding[i] = i
    return np.stack([data(), padding, padding]), np.array([padding] * 3)


def case_double_buffer():
    old, new = data(), data()
    for _ in range(4):
        new[:] = old * 0.5
        change = np.abs(new - old).max()
        old, new = new, old
    return change


def case_stencil_with_views_made_once():
    grid = data()
    inner = grid[1:-1]
    for _ in range(3):
        grid[1:-1] = inner * 0.5
        grid[0] = inner[0]


def case_result_of_an_output():
    buffer = data()
    result = np.multiply(buffer, 2, out=buffer)
    np.sqrt(result, out=buffer)
    np.add(result, 1, out=buffer)
    return result.sum()


class Layer:
    def __init__(self, weight):
        self.weight = weight


def case_tied_weights():
    encoder = Layer(data().reshape(2, 3))
    decoder = Layer(encoder.weight)
    encoder.weight *= 0.9
    return encoder.weight * decoder.weight


class Worker:
    def __init__(self, total):
        self.total = total

    def add(self, values):
        self.total += values


def case_workers_add_into_one_total():
    total = np.zeros(6)
    first, second = Worker(total), Worker(total)
    first.add(data())
    second.add(data() * 2)
    return total.sum()


def case_identity_preconditioner():
    residual = data()
    for _ in range(3):
        direction = np.asarray(residual)
        residual -= 0.01 * np.dot(residual, direction)


def case_cast_that_is_copied_back():
    weights = data()
    master = np.asarray(weights, dtype=float)
    master -= 1
    if master is not weights:
        weights[:] = master
    return weights.sum()


def minimize(start):
    point = start.copy()
    for _ in range(3):
        progress = {"x": point}
        point /= 2
    del progress
    return {"steps": 3, "x": point}


def case_record_at_the_address_of_an_earlier_one():
    return minimize(data())["x"].sum()


for name, function in list(globals().items()):
    if name.startswith("case_"):
        function()
print("done")
