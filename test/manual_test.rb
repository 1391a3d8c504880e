# frozen_string_literal: true

require "open3"
require "shellwords"
require "test_helper"

# Runs the manual's examples on the sample home.
class ManualTest < HomeTest
  WITH_RUBY = %w[README.md docs/api.md docs/usage.md docs/tool-calls.md docs/history.md
                 docs/following.md docs/adding-an-agent.md].freeze
  PAGES = Dir.glob("{*,docs/**/*}.md", base: ROOT).freeze

  def setup = use_samples(CURRENT)

  WITH_RUBY.each do |page|
    define_method("test_the_ruby_in_#{page}_gives_what_it_says") do
      code = blocks(page, "ruby").join
      script = code.gsub(/^(.+?) +# => .+$/, 'puts "=> " + (\1).inspect')
      out, err, = Open3.capture3(env, RbConfig.ruby, "-I#{ROOT}/lib", "-ragent_sessions", "-Ku", "-e", script)

      assert_empty err
      assert_equal code.scan(/# => (.+)$/).flatten, out.force_encoding("UTF-8").scan(/^=> (.+)$/).flatten
    end
  end

  def test_the_readme_shows_real_output
    command, *shown = blocks("README.md", "console").first.lines
    run = cli(*command.delete_prefix("$ agent-sessions").shellsplit)

    assert_equal shown.join, run.out + run.err
  end

  def test_links_lead_to_pages_that_exist
    targets = PAGES.flat_map do |page|
      text(page).scan(/\]\((?!http)([^)#]+)/).flatten.map { |link| File.join(ROOT, File.dirname(page), link) }
    end

    refute_empty targets
    assert_empty(targets.reject { |target| File.exist?(target) })
  end

  def test_the_readme_lists_every_page
    assert_empty(PAGES.grep(%r{\Adocs/[^/]+\z}).reject { |page| text("README.md").include?("](#{page})") })
  end

  def test_every_agent_has_a_page
    linked = text("docs/agents.md").scan(%r{\]\(agents/(\w+)\.md\)}).flatten.map(&:to_sym)
    assert_equal Sessions::Native::BUILT_IN.keys.sort, linked.uniq.sort
  end

  private

  def text(page) = File.read(File.join(ROOT, page), encoding: "UTF-8")

  def blocks(page, language)
    text(page).scan(/^```#{language}\n(.*?)^```/m).flatten.tap { |found| refute_empty found }
  end
end
