"""The rules of requests in as few lines as they can be said, and in none of the product's."""

from dataclasses import dataclass, field


@dataclass
class Policy:
    requesters: set
    approvers: set
    places: set
    approvals: int
    longest: int
    patience: int


@dataclass
class Request:
    """Times are seconds. `look` is the controller's glance at the policy and the clock."""

    requester: str
    asked_at: int
    duration: int
    places: set
    needed: int
    deadline: int
    approved: dict = field(default_factory=dict)
    started: int | None = None
    is_stopped: bool = False
    is_over: bool = False

    @classmethod
    def under(cls, policy, requester, duration, now):
        places, deadline = set(policy.places), now + policy.patience
        return cls(requester, now, duration, places, policy.approvals, deadline)

    def decide(self, person, verdict, now, duration=None):
        if verdict != "Approve":
            self.is_stopped = True
            return
        self.duration = min(self.duration, duration or self.duration)
        if person != self.requester:
            self.approved.setdefault(person, now)

    def look(self, policy, now):
        self.is_over |= policy is None or self.is_stopped or self.requester not in policy.requesters
        if self.is_over:
            return
        self.places &= policy.places
        self.duration = min(self.duration, policy.longest)
        if self.started is None:
            self.needed = max(self.needed, policy.approvals)
            self.deadline = min(self.deadline, self.asked_at + policy.patience)
            valid = [at for who, at in self.approved.items() if who in policy.approvers]
            times = sorted([self.asked_at, *(at for at in valid if at < self.deadline)])
            self.started = times[self.needed] if len(times) > self.needed else None
        end = self.deadline if self.started is None else self.started + self.duration
        self.is_over = now >= end or not self.places

    @property
    def held(self):
        return set() if self.is_over or self.started is None else self.places
