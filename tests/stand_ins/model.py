from .server import Server


class PerfectJudge(Server):
    pass
