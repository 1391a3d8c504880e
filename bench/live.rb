# frozen_string_literal: true

require "tmpdir"

module Bench
  # Following a session that is being written.
  class Live
    Sessions = Agent::Sessions
    NEW_LINES = 40
    POLLS = 1000
    WRITES = 10
    IDLE_SECONDS = 5
    APPEND = <<~PYTHON
      import json, sqlite3, sys, time
      path, session, count = sys.argv[1:]
      database = sqlite3.connect(path, timeout=30) if path.endswith(".db") else None
      if database: database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
      print("ready", flush=True)
      sys.stdin.readline()
      for number in range(int(count)):
          time.sleep(0.237)
          text, key = f"written {time.time()}", f"live_{number}"
          if database:
              database.execute("INSERT INTO message (id, session_id, time_created, data) VALUES (?, ?, ?, ?)",
                               (key, session, 10 ** 13 + number, json.dumps({"role": "user"})))
              database.execute("INSERT INTO part (id, message_id, data) VALUES (?, ?, ?)",
                               (key, key, json.dumps({"type": "text", "text": text})))
              database.commit()
          else:
              with open(path, "a") as log: print(json.dumps({"type": "user", "message": {"content": text}}), file=log)
    PYTHON

    def initialize(report)
      @report = report
    end

    def cursors(home)
      on_a_copy(home) do |env|
        Home::GLOBS.each_key { |agent| resuming(latest(agent, env)) }
      end
    end

    def following(home, agent)
      on_a_copy(home) do |env|
        delays = delays_of(latest(agent, env).session, env).sort.map { |seconds| (seconds * 1000).round }
        @report.check(name = "#{agent} follow, delay", delays.size == WRITES)
        @report.line(name, "median #{delays[WRITES / 2]} ms", "most #{delays.last} ms")
        @report.line("#{agent} follow, idle", format("%.2f%% of a core", idle_share(latest(agent, env)) * 100))
      end
    end

    private

    def latest(agent, env) = Sessions.read(Sessions.list(agent:, env:).first)

    def on_a_copy(home)
      Dir.mktmpdir("live", Home::ROOT) do |copy|
        FileUtils.cp_r("#{home.path}/.", copy)
        yield({ "HOME" => copy })
      end
    end

    def resuming(reader)
      total = reader.each_message.count
      before = 0
      stored = without_last_lines(reader.session.path) { reader.read_from { before += 1 }.cursor }
      resume = -> { reader.read_from(stored).messages.size == total - before && total > before }
      whole = -> { reader.each_message.count(&:text) == total }
      @report.compare("#{reader.session.agent} resuming from a cursor", resume, "each_message" => whole)
      polling(reader, reader.read_from(stored).cursor)
    end

    def polling(reader, cursor)
      name = "#{reader.session.agent} poll with nothing new"
      seconds = @report.time({ name => -> { POLLS.times.all? { reader.read_from(cursor).messages.empty? } } })[name]
      @report.line(name, format("%.3f ms", seconds * 1000 / POLLS))
    end

    def without_last_lines(log)
      last = File.binread(log, nil, File.size(log) - 4_000_000).lines.last(NEW_LINES).join
      File.truncate(log, File.size(log) - last.bytesize)
      yield.tap { File.binwrite(log, last, mode: "a") }
    end

    # From another process's write to the line that the command prints.
    def delays_of(session, env)
      root = File.expand_path("..", __dir__)
      command = [env, RbConfig.ruby, "-I#{root}/lib", "#{root}/exe/agent-sessions", "follow", session.uid, "--json"]
      IO.popen(["python3", "-c", APPEND, session.path, session.id, WRITES.to_s], "r+") do |writer|
        writer.gets
        IO.popen(command) do |printed|
          printed.gets
          writer.puts
          printed.each_line.lazy.filter_map { |line| line[/written ([\d.]+)/, 1]&.then { Time.now.to_f - _1.to_f } }
                 .first(WRITES).tap { Process.kill(:TERM, printed.pid) }
        end
      end
    end

    def idle_share(reader)
      thread = Thread.new { reader.follow { nil } }
      sleep IDLE_SECONDS
      before = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
      sleep IDLE_SECONDS
      (Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - before) / IDLE_SECONDS
    ensure
      thread.kill.join
    end
  end
end
