"""One broker, or several with a controller that no fault touches."""

from confluent_kafka import ElectionType, TopicPartition
from confluent_kafka.admin import AdminClient, TopicMetadata  # type: ignore[attr-defined]

from harness.plugin import server_folder
from harness.servers import KafkaServer
from harness.wait import PATIENCE, wait_for

# A broker that has crashed keeps its partitions, and cannot start again, for this long.
SETTINGS = ["broker.session.timeout.ms=4000"]
AS_IN_PRODUCTION = [
    "offsets.topic.replication.factor=3",
    "transaction.state.log.replication.factor=3",
    "transaction.state.log.min.isr=2",
]
FIRST_ID = 2  # The controller has the 1.


class Brokers:
    def __init__(self, count: int) -> None:
        self.servers = [KafkaServer(server_folder("kafka")) for _ in range(count)]
        if count == 1:
            self.servers[0].up(*SETTINGS)
        else:
            controller = KafkaServer(server_folder("kafka"))
            controller.up("--controller", *SETTINGS)
            for id_, server in enumerate(self.servers, FIRST_ID):
                server.up(f"--join={controller.folder}", f"node.id={id_}", *AS_IN_PRODUCTION)
        self.address = ",".join(server.address for server in self.servers)

    def admin(self) -> AdminClient:
        """A new one, which knows nothing of brokers that have gone."""
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0})

    def _topics(self) -> dict[str, TopicMetadata]:
        return dict(self.admin().list_topics(timeout=PATIENCE).topics)

    def leader_of(self, topic: str) -> KafkaServer:
        """Of its first partition."""
        id_ = wait_for("a leader", lambda: max(0, self._topics()[topic].partitions[0].leader))
        return self.servers[int(id_) - FIRST_ID]

    def coordinator(self) -> KafkaServer:
        """Of all transactions, since their log has one partition."""
        return self.leader_of("__transaction_state")

    def wait_until_in_sync(self) -> None:
        def in_sync() -> bool:
            partitions = [p for topic in self._topics().values() for p in topic.partitions.values()]
            return all(p.leader >= 0 and len(p.isrs) == len(p.replicas) for p in partitions)

        wait_for("all replicas to be in sync", in_sync)

    def elect(self, kind: ElectionType, *topics: str) -> None:
        """In those topics, or in all."""
        partitions = [
            TopicPartition(name, number)
            for name, topic in self._topics().items()
            for number in topic.partitions
            if name in topics or not topics
        ]
        admin = self.admin()
        admin.elect_leaders(kind, partitions).result(PATIENCE)

    def elect_uncleanly(self, survivor: KafkaServer, *topics: str) -> None:
        id_ = FIRST_ID + self.servers.index(survivor)
        # Until then the controller sees no need for an election, and a client may be told to send
        # its request to a broker that has crashed.
        wait_for(
            "the other brokers to be fenced",
            lambda: set(self.admin().list_topics(timeout=PATIENCE).brokers) == {id_},
        )
        self.elect(ElectionType.UNCLEAN, *topics)

        def elected() -> bool:
            found = self._topics()
            return all(
                p.leader == id_ for t in topics or found for p in found[t].partitions.values()
            )

        wait_for("an unclean election", elected)
