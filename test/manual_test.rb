# frozen_string_literal: true

require "open3"
require "test_helper"

# Runs the manual's examples on the sample home, and follows its links. The recipes have a test of their own.
class ManualTest < HomeTest
  include Manual

  WITH_RUBY = %w[README.md docs/api.md docs/usage.md docs/tool-calls.md docs/history.md
                 docs/following.md docs/adding-an-agent.md].freeze
  WITH_CONSOLE = %w[README.md docs/cli.md docs/tool-calls.md docs/usage.md].freeze
  PAGES = Dir.glob("{*,docs/**/*}.md", base: ROOT).freeze

  WITH_RUBY.each do |page|
    define_method("test_the_ruby_in_#{page}_gives_what_it_says") do
      use_samples(CURRENT)
      code = blocks_in(page_text(page), "ruby").join
      script = code.gsub(/^(.+?) +# => .+$/, 'puts "=> " + (\1).inspect')
      out, err, = Open3.capture3(env, RbConfig.ruby, "-I#{ROOT}/lib", "-ragent_sessions", "-Ku", "-e", script)

      assert_empty err
      assert_equal code.scan(/# => (.+)$/).flatten, out.force_encoding("UTF-8").scan(/^=> (.+)$/).flatten
    end
  end

  WITH_CONSOLE.each do |page|
    define_method("test_#{page}_shows_real_output") do
      use_samples(CURRENT)
      assert_real_output page
    end

    # A clone's files have the time of the clone, in any order.
    define_method("test_the_output_in_#{page}_does_not_depend_on_the_times_of_files") do
      use_samples(CURRENT)
      names = Dir.glob("**/*", File::FNM_DOTMATCH, base: home)
      names.each_with_index { |name, place| File.utime(*[Time.utc(2020) - (place * 3600)] * 2, path(name)) }
      assert_real_output page
    end
  end

  def test_the_readme_installs_this_version
    assert_includes page_text("README.md"), "gem install --local agent_sessions-#{Sessions::VERSION}.gem"
  end

  def test_links_lead_to_files_that_exist
    refute_empty links
    assert_empty(links.reject { |_, target| File.exist?(File.join(ROOT, target)) })
  end

  def test_links_lead_to_headings_that_exist
    anchored = links.select { |_, target, anchor| anchor && File.file?(File.join(ROOT, target)) }

    refute_empty anchored
    assert_empty(anchored.reject { |_, target, anchor| anchors(target).include?(anchor) })
  end

  def test_the_readme_lists_every_page
    assert_empty(PAGES.grep(%r{\Adocs/[^/]+\z}).reject { |page| page_text("README.md").include?("](#{page})") })
  end

  def test_every_agent_has_a_page
    linked = page_text("docs/agents.md").scan(%r{\]\(agents/(\w+)\.md\)}).flatten.map(&:to_sym)
    assert_equal Sessions::Native::BUILT_IN.keys.sort, linked.uniq.sort
  end

  private

  def assert_real_output(page)
    blocks_in(page_text(page), "console").flat_map { |block| block.split(/^(?=\$ )/) }.each do |example|
      command, *shown = example.lines

      assert_equal shown.join, shell(command.delete_prefix("$ ")), command
    end
  end

  def prose(page) = page_text(page).gsub(/^```.*?^```$/m, "")

  # For each link within the repository: its page, the file that it leads to, and its anchor if it has one.
  def links
    PAGES.flat_map do |page|
      prose(page).scan(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/).map do |file, anchor|
        [page, file.empty? ? page : File.join(File.dirname(page), file), anchor]
      end
    end
  end

  # As GitHub makes them: a repeated heading gets a number.
  def anchors(page)
    names = prose(page).scan(/^#+ (.+)$/).flatten.map { |heading| heading.downcase.gsub(/[^[:word:] -]/, "") }
    names.map { |name| name.tr(" ", "-") }.tally.flat_map { |name, count| [name, *(1...count).map { "#{name}-#{_1}" }] }
  end
end
