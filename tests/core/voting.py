from turkscreen.domain import Standing


def admitted(screening, workers):
    for worker in range(workers):
        record = screening.records[worker]
        record.standing, record.pinned = Standing.ADMITTED, True
    return screening


def cast(screening, paper, criterion, outs=0, ins=0, unclear=0):
    for worker, vote in enumerate([1] * outs + [-1] * ins + [0] * unclear):
        screening.receive(worker, [paper * screening.shape[1] + criterion], [vote])
