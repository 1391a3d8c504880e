# frozen_string_literal: true

# ruby -Ilib bench/run.rb [GROUP...]
#
# The homes take about 12 GB under tmp/bench, or under BENCH_DIR.
# Every answer is checked against the generator's totals.

require "agent_sessions"
%w[home report programs].each { |file| require_relative "support/#{file}" }
%w[library commands everyday costs live growth].each { |file| require_relative file }

$stdout.sync = true
report = Bench::Report.new
library = Bench::Library.new(report)
commands = Bench::Commands.new(report)
costs = Bench::Costs.new(report)
everyday = Bench::Everyday.new(report)
live = Bench::Live.new(report)
home = Bench::Home

groups = {
  "reading" => { "Reading 256 MB" => -> { library.reading(home.logs(256)) },
                 "Reading 256 MB in the shape of real logs" => -> { library.reading(home.real(256)) } },
  "listing" => [10_000, 100_000].to_h do |count|
    ["Listing #{count} sessions", -> { library.listing(home.small_sessions(count)) }]
  end,
  "commands" => {
    "Commands on 1 GB" => lambda do
      %i[usage search tools secrets loading].each { |job| commands.public_send(job, home.logs(1000)) }
    end
  },
  "everyday" => {
    "1 GB in the shape of real logs" => -> { everyday.run(home.real(1000).tap { commands.usage(_1) }) },
    "1 GB of large logs" => -> { everyday.run(home.logs(1000)) }
  },
  "costs" => {
    "Costs on 1 GB, 1% of it recent" => -> { %i[estimates recent].each { costs.public_send(_1, home.recent(1000)) } }
  },
  "memory" => [256, 2600].to_h { |size| ["One session of #{size} MB", -> { commands.memory(home.one_session(size)) }] },
  "live" => {
    "Cursors in one session of 256 MB" => -> { live.cursors(home.one_session(256)) },
    "Following that session" => -> { live.following(home.one_session(256), :claude) },
    "Following a session in a database of 2500" => -> { live.following(home.databases(2500), :opencode) }
  },
  "growth" => { "Ten times the size" => -> { Bench::Growth.new(report).run } },
  "databases" => [250, 2500].to_h do |count|
    ["Databases of #{count} sessions", -> { library.databases(home.databases(count)) }]
  end
}

puts RUBY_DESCRIPTION, "json #{JSON::VERSION}, agent_sessions #{Agent::Sessions::VERSION}"
puts "A ratio is the other's time over ours: above 1, we are faster."
(ARGV.empty? ? groups.keys : ARGV).each do |name|
  groups.fetch(name) { abort "no group #{name} (use #{groups.keys.join(", ")})" }.each do |title, job|
    report.heading(title)
    job.call
  end
end
exit report.right?
