import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.alibaba.otter.canal.common.alarm.LogAlarmHandler;
import com.alibaba.otter.canal.connector.kafka.producer.CanalKafkaProducer;
import com.alibaba.otter.canal.filter.aviater.AviaterRegexFilter;
import com.alibaba.otter.canal.instance.core.AbstractCanalInstance;
import com.alibaba.otter.canal.instance.core.CanalMQConfig;
import com.alibaba.otter.canal.meta.FileMixedMetaManager;
import com.alibaba.otter.canal.parse.ha.HeartBeatHAController;
import com.alibaba.otter.canal.parse.inbound.mysql.MysqlEventParser;
import com.alibaba.otter.canal.parse.index.FailbackLogPositionManager;
import com.alibaba.otter.canal.parse.index.MemoryLogPositionManager;
import com.alibaba.otter.canal.parse.index.MetaLogPositionManager;
import com.alibaba.otter.canal.parse.support.AuthenticationInfo;
import com.alibaba.otter.canal.protocol.position.EntryPosition;
import com.alibaba.otter.canal.server.CanalMQStarter;
import com.alibaba.otter.canal.server.embedded.CanalServerWithEmbedded;
import com.alibaba.otter.canal.sink.entry.EntryEventSink;
import com.alibaba.otter.canal.store.memory.MemoryEventStoreWithBuffer;
import com.alibaba.otter.canal.store.model.BatchMode;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.slf4j.LoggerFactory;

/**
 * One instance of Canal's server, put together from its own parser, store and Kafka producer. It
 * has no history of table definitions (tsdb), and so reads each from the catalog. Besides the
 * settings named here, the producer reads kafka.* and canal.mq.*.
 */
public class Canal extends AbstractCanalInstance {
  private final Properties settings;

  public static void main(String[] arguments) throws Exception {
    ((Logger) LoggerFactory.getLogger("ROOT")).setLevel(Level.WARN);
    Path file = Path.of(arguments[0]).toAbsolutePath();
    var settings = new Properties();
    settings.put("kafka.acks", "all");
    settings.put("kafka.linger.ms", "1");
    try (var in = Files.newInputStream(file)) {
      settings.load(in);
    }

    var producer = new CanalKafkaProducer();
    producer.init(settings);
    var instance = new Canal(settings, file.getParent());
    var server = CanalServerWithEmbedded.instance();
    server.setCanalInstanceGenerator(name -> instance);
    server.start();
    server.start(instance.destination);
    new CanalMQStarter(producer).start(instance.destination);
    System.out.println("Canal is running");
  }

  Canal(Properties settings, Path folder) {
    this.settings = settings;
    destination = folder.getFileName().toString();
    alarmHandler = new LogAlarmHandler();

    var meta = new FileMixedMetaManager();
    meta.setDataDir(folder.getParent().toString());
    metaManager = meta;

    var store = new MemoryEventStoreWithBuffer(BatchMode.MEMSIZE);
    var sink = new EntryEventSink();
    sink.setEventStore(store);
    eventStore = store;
    eventSink = sink;
    eventParser = parser();

    mqConfig = new CanalMQConfig();
    mqConfig.setTopic(settings.getProperty("canal.mq.topic"));
    mqConfig.setDynamicTopic(settings.getProperty("canal.mq.dynamicTopic"));
    mqConfig.setPartition(Integer.valueOf(settings.getProperty("canal.mq.partition", "0")));
    mqConfig.setPartitionsNum(Integer.valueOf(settings.getProperty("canal.mq.partitionsNum", "1")));
    mqConfig.setPartitionHash(settings.getProperty("canal.mq.partitionHash"));
  }

  private String setting(String name, String otherwise) {
    return settings.getProperty("canal.instance." + name, otherwise);
  }

  @SuppressWarnings("unchecked")
  private MysqlEventParser parser() {
    String[] address = setting("master.address", "").split(":");
    var start =
        new EntryPosition(
            setting("master.journal.name", ""), Long.valueOf(setting("master.position", "4")));
    start.setGtid(setting("master.gtid", ""));

    var parser = new MysqlEventParser();
    parser.setDestination(destination);
    parser.setMasterInfo(
        new AuthenticationInfo(
            new InetSocketAddress(address[0], Integer.parseInt(address[1])),
            setting("dbUsername", ""),
            setting("dbPassword", "")));
    parser.setMasterPosition(start);
    parser.setIsGTIDMode(Boolean.parseBoolean(setting("gtidon", "false")));
    parser.setParallel(Boolean.parseBoolean(setting("parser.parallel", "true")));
    parser.setParallelThreadSize(Integer.valueOf(setting("parser.parallelThreadSize", "2")));
    parser.setEventFilter(new AviaterRegexFilter(setting("filter.regex", "")));
    parser.setFilterQueryDdl(Boolean.parseBoolean(setting("filter.query.ddl", "false")));
    parser.setFilterQueryDcl(true);
    parser.setConnectionCharset("UTF-8");
    parser.setDetectingEnable(false);
    parser.setHaController(new HeartBeatHAController());
    parser.setAlarmHandler(alarmHandler);
    parser.setEventSink(eventSink);
    parser.setLogPositionManager(
        new FailbackLogPositionManager(
            new MemoryLogPositionManager(), new MetaLogPositionManager(metaManager)));
    return parser;
  }
}
