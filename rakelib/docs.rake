# frozen_string_literal: true

manual = lambda do
  pages = Dir.glob(%w[README.md docs/**/*.md])
  pages.map { |page| "<!-- #{page} -->\n\n#{File.read(page, encoding: "UTF-8")}" }.join("\n")
end

desc "Write llm.txt, the whole manual in one file"
task(:llm) { File.binwrite("llm.txt", manual.call) }

namespace :llm do
  desc "Fail unless llm.txt matches the manual"
  task :check do
    abort "llm.txt is out of date: run `rake llm`." unless File.read("llm.txt", encoding: "UTF-8") == manual.call
  end
end

desc "Take the README's picture of an HTML export; needs Chromium on PATH"
task picture: :compile do
  $LOAD_PATH.unshift(File.expand_path("../lib", __dir__))
  require "agent_sessions"
  require_relative "../tools/export_picture"
  ExportPicture.new.take
end
