# frozen_string_literal: true

require "test_helper"

# Runs the text of docs/recipes.md. The recipes ask about recent days, so the sessions are written with recent times.
class RecipesTest < HomeTest
  include Manual
  include Spending
  include ToolRecords

  PAGE = "docs/recipes.md"
  # The languages of each recipe's blocks. The tests below run them all, so a new block needs a test.
  BLOCKS = { "A stand-up" => %w[sh], "A status line" => %w[ruby json sh], "A nightly archive" => %w[crontab xml sh],
             "fzf as a picker" => %w[sh sh], "A Rails dashboard" => %w[ruby erb], "DuckDB" => %w[sh] }.freeze
  HOUR = 3600
  DAY = 24 * HOUR
  # At Sonnet's list price, this is $1.50.
  OUTPUT = 100_000

  def setup = @now = Time.now

  def test_every_block_is_known
    assert_equal(BLOCKS, recipes.transform_values { |text| text.scan(/^```(\w*)\n.*?^```$/m).flatten })
  end

  def test_a_stand_up
    write_claude([claude_user("Add the cart", timestamp: ago(3 * DAY)),
                  *claude_edit("t1", "/srv/shop/old.rb", "a", "b", timestamp: ago(3 * DAY)),
                  claude_user("Round the total", timestamp: ago(DAY)),
                  *claude_edit("t2", "/srv/shop/cart.rb", "a", "b", timestamp: ago(DAY)),
                  claude_user("Test the rounding", timestamp: ago(0)),
                  *claude_edit("t3", "/srv/shop/cart.rb", "b", "c", timestamp: ago(0))])

    assert_equal <<~TEXT, at_noon(block("A stand-up", "sh"))
      #{local(DAY, "%A %F")}
        /srv/shop
          claude:s1
          #{local(DAY, "%R")}  Round the total

      #{local(0, "%A %F")}
        /srv/shop
          claude:s1
          #{local(0, "%R")}  Test the rounding
      FILE               CALLS  FAILED  DENIED  TIME
      /srv/shop/cart.rb      2       0       0     -
      TOTAL                  2       0       0     -
    TEXT
  end

  def test_a_status_line_for_claude_code
    write_claude([DAY, 2 * HOUR, 0].map { |age| spent(at: ago(age), output_tokens: OUTPUT) })

    assert_equal "$3.00 today, block ends 15:00\n", status_line
  end

  def test_a_status_line_with_no_sessions
    assert_equal "$0.00 today\n", status_line
  end

  def test_a_status_line_with_an_unpriced_model_and_a_closed_block
    write_claude([SONNET, "unheard-of"].map { |model| spent(model:, at: ago(7 * HOUR), output_tokens: OUTPUT) })

    assert_equal "$1.50+ today\n", status_line
  end

  def test_a_status_line_in_a_prompt_is_made_anew_each_time
    write("agent-status.rb", block("A status line", "ruby"))
    write_claude([spent(at: ago(0), output_tokens: OUTPUT)])
    show = %(eval "echo \\"$PS1\\"")

    assert_equal "[$1.50 today, block ends 17:00] >\n[$0.00 today] >\n",
                 at_noon("PS1='>'\n#{block("A status line", "sh")}#{show}\nrm -r .claude\n#{show}")
  end

  def test_a_nightly_archive_by_cron
    *settings, job = block("A nightly archive", "crontab").lines(chomp: true)
    *schedule, command = job.split(" ", 6)

    assert_equal %w[0 3 * * *], schedule
    refute_includes command, "%", "cron takes it for a line break"
    assert_archives { assert_empty shell(command, settings.to_h { |line| line.split("=", 2) }) }
  end

  def test_a_nightly_archive_by_launchd
    write("job.plist", block("A nightly archive", "xml"))
    job = python_plist("job.plist")

    assert_equal({ "Hour" => 3, "Minute" => 0 }, job["StartCalendarInterval"])
    assert_includes recipes["A nightly archive"], "/#{job["Label"]}.plist"
    assert_archives { assert_empty shell(job["ProgramArguments"].shelljoin, job["EnvironmentVariables"], chdir: "/") }
    assert_includes File.read(path("agent-archive.log")), "copied 1 session"
  end

  def test_fzf_picks_a_session_and_no_subagent
    use_samples(CURRENT)

    assert_equal "claude:2d3efbed-89db-44ce-87ec-cab5f4353f05\n", picking("'Notes\\ file", "pick_session")
    assert_equal "none\n", picking("'Delegated\\ task", "pick_session || echo none")
  end

  def test_fzf_previews_a_session
    write_claude(%w[First Second Third].map { |text| claude_user(text) })
    preview = block("fzf as a picker", "sh")[/--preview '(.+?)'/, 1]
    fields = shell("agent-sessions list --long").lines.last.split
    shown = shell(preview.gsub(/\{(\d)\}/) { "'#{fields[Regexp.last_match(1).to_i - 1]}'" })

    assert_equal %w[Second Third], shown.scan(/^  (\w+)$/).flatten
  end

  def test_fzf_resumes_a_session_of_this_repository
    project = File.dirname(write("shop/README", ""))
    write_claude([claude_user("Round the total", cwd: project)], id: thread_id(1))
    write_claude([claude_user("Add a tax", cwd: project)], id: thread_id(2))
    write_claude([claude_user("Round the corners")], id: thread_id(3))
    program("claude", 'echo "claude $*"')
    script = "cd shop\n#{blocks_in(recipes["fzf as a picker"], "sh").last}"

    assert_equal "claude --resume #{thread_id(1)}\n", picking("'Round", script)
    assert_equal "cancelled\n", picking("'corners", "#{script.chomp} || echo cancelled")
  end

  def test_a_rails_dashboard
    write_claude([claude_user("Escape <b> & co", timestamp: ago(2 * DAY)),
                  spent(at: ago(40 * DAY), output_tokens: OUTPUT),
                  spent(at: ago(2 * DAY), output_tokens: 5, model: "unheard-of"),
                  spent(at: ago(DAY), output_tokens: OUTPUT),
                  spent(at: ago(0), output_tokens: OUTPUT), spent(at: ago(0), output_tokens: 5, model: "unheard-of")])
    write("agent_dashboard.rb", block("A Rails dashboard", "ruby"))
    write("show.html.erb", block("A Rails dashboard", "erb"))
    write("render.rb", <<~RUBY)
      require "erb"
      require_relative "agent_dashboard"
      extend ERB::Util
      @dashboard = AgentDashboard.new
      puts ERB.new(File.read("show.html.erb")).result(binding)
    RUBY
    page = at_noon("ruby render.rb")

    assert_equal [[local(2 * DAY, "%F"), "5", "?"], [local(DAY, "%F"), "100000", "$1.50"],
                  [local(0, "%F"), "100005", "$1.50+"]], page.scan(%r{<td>(.*?)</td>}).flatten.each_slice(3).to_a
    assert_equal ["claude: Escape &lt;b&gt; &amp; co"], page.scan(%r{<li>(.*?)</li>}).flatten
  end

  def test_duckdb
    needs "duckdb"
    write(".duckdbrc", "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;\n")
    use_samples(CURRENT)
    expected = Sessions.usage(by: :model, env:).select { |row| row.group[:model] && row.usage.cache_read }
    table = shell(block("DuckDB", "sh")).lines.grep(/\A\|/).to_h do |line|
      model, *figures = line.split("|")[1..3].map(&:strip)
      [model, figures.map { |figure| Float(figure, exception: false) }]
    end

    assert_operator expected.size, :>, 5
    assert_equal table.values.filter_map(&:first).sort.reverse, table.values.filter_map(&:first)
    expected.each do |row|
      dollars, cached = table.fetch(row.group[:model])
      read = row.usage.to_h.values_at(:input, :cache_read, :cache_creation).sum(&:to_i)

      assert_equal row.estimated_cost.nil?, dollars.nil?
      assert_in_delta row.estimated_cost.to_f, dollars.to_f, 0.0051
      assert_in_delta 100.0 * row.usage.cache_read / read, cached, 0.51
    end
  end

  private

  def recipes = page_text(PAGE).split(/^## /).drop(1).to_h { |section| section.split("\n", 2) }
  def block(recipe, language) = blocks_in(recipes.fetch(recipe), language).first

  def needs(name)
    folders = ENV.fetch("PATH").split(File::PATH_SEPARATOR)
    skip "#{name} is not installed" if folders.none? { |folder| File.executable?(File.join(folder, name)) }
  end

  # Scripts run in the zone where the test began between 12:00 and 13:00, so that no midnight falls within it.
  def hours_east = 12 - @now.getutc.hour
  def at_noon(script) = shell(script, { "TZ" => format("ZZZ%+d", -hours_east) })
  def ago(seconds) = (@now - seconds).getutc.iso8601(3)
  def local(seconds_ago, form) = (@now - seconds_ago).getlocal(hours_east * HOUR).strftime(form)

  def status_line
    write("agent-status.rb", block("A status line", "ruby"))
    settings = JSON.parse(block("A status line", "json")).fetch("statusLine")

    assert_equal "command", settings["type"]
    at_noon(settings["command"])
  end

  # The block runs the job. After it, the page's variable finds a session that the agent has deleted.
  def assert_archives
    log = write_claude([claude_user("Round the total")])
    yield
    File.delete(log)

    assert_equal "claude:s1\n", shell("#{block("A nightly archive", "sh")}agent-sessions search total -l")
  end

  def python_plist(name)
    code = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))"
    JSON.parse(IO.popen(["python3", "-c", code, path(name)], &:read))
  rescue Errno::ENOENT
    skip "python3 is not installed"
  end

  # With a filter, fzf prints the lines that match in place of asking.
  def picking(query, script)
    needs "fzf"
    shell(block("fzf as a picker", "sh") + script, { "FZF_DEFAULT_OPTS" => "--filter=#{query.shellescape}" })
  end
end
